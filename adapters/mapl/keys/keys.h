/* What MAPL's own keys ask of Cairn, from an rc file or from MAPL 3's cap.yaml. Nothing here uses
 * MPI or the disk, and equal arguments give equal answers, errors included, on every rank.
 *
 * Loading with MAPL_DIALECT puts RECORD_* (or MAPL 3's alarms) into Cairn's schedule, and
 * overwrite_checkpoint into its overwrite. What is left needs the job, a clock or a state:
 *
 *   mapl_resolve        once, before world is split
 *   mapl_start_segment  once, when the model's start time is known
 *   mapl_find_state     for each state, and then mapl_restart_name and mapl_checkpoint_name
 *
 * Any other key of the rc file, such as COMP.IM_WORLD, is found with config/rc.h. */
#ifndef ADAPTERS_MAPL_KEYS_KEYS_H
#define ADAPTERS_MAPL_KEYS_KEYS_H

#include "config/load.h"

typedef struct {
  settings cairn;

  enum { MAPL_NO_KEYS, MAPL_RC_KEYS, MAPL_YAML_KEYS } keys;
  int nx, ny;             /* 0 if not given */
  int model_ranks;        /* NX x NY, or model_petcount; 0 if not given */
  int server_nodes;       /* IOSERVER_NODES, or the sum over mapl.servers */
  int num_writers;        /* NUM_WRITERS */
  bool spare_ranks_write; /* WRITE_RESTART_BY_OSERVER; always so in MAPL 3 */
  bool enabled;           /* MAPL 3's cap.checkpointing.enabled */
  int offset_count;
  interval offsets[64]; /* MAPL 3's, from the start of the run */

  bool started; /* this and the next are from mapl_start_segment */
  cairn_clock start;
} mapl_settings;

extern const settings_dialect MAPL_DIALECT;

/* For settings that were loaded with that dialect, as are all that this adapter is given. */
static inline mapl_settings *mapl_keys(const settings *chosen) { return (mapl_settings *)chosen; }

/* ---- The job ---- */

typedef struct {
  int ranks[ROLE_COUNT]; /* how many have each role */
} mapl_census;

/* Gives each rank of world a role. node[r] is any number from 0 to ranks - 1 that the ranks of one
 * node share, such as the lowest of them.
 *
 * Leave out the ROLE_OTHER_SERVER and ROLE_IDLE ranks, keep the order of the others, and split
 * those by s->writers and s->inline_writers, which this sets: the writers are the last of them.
 *
 * Every rank is ROLE_EITHER if no MAPL key is in use, if the file does not give the model's size,
 * or if the user set `writers` by nodes. The caller should then compare the size of the model with
 * model_ranks, unless that is 0.
 *
 * Adds to s->notes. Call it once. */
int mapl_resolve(settings *s, int ranks, const int *node, rank_role *roles, mapl_census *census,
                 failure *why);

/* Whether checkpoints go to MAPL's files, and not into sets. */
bool mapl_names_files(const settings *chosen);
/* Refuses keys for both. */
int mapl_check_destination(const settings *chosen, failure *why);

/* Adds MAPL 3's offsets, which count from `start`, to s->schedule. *due says whether MAPL writes at
 * the start itself, which it does only when a reference time equals it; after that, ask
 * schedule_advance. Call it once. */
int mapl_start_segment(settings *s, const cairn_clock *start, bool *due, failure *why);

/* ---- A state ---- */

enum { MAPL_NAME = 256 };

/* settings_storage, but binary if the state's checkpoint type says so. Errors in that are left to
 * mapl_find_state. */
storage mapl_storage(const settings *s, const char *name);

typedef struct {
  bool is_export;
  bool reads;          /* it has a restart file */
  bool writes_mid_run; /* on the schedule; never an export state of an rc file */
  bool writes_final;   /* at the end of the run; false under RECORD_FINAL: NO */

  /* 0 for one file, or the number of mapl_part_name files. Tile space is never split. */
  int read_parts, write_parts;
  bool read_by_face, write_by_face; /* six mapl_face_name files; never together with parts */

  bool bootstrap;   /* the restart, or fields of it, may be missing */
  bool overwrite;   /* this component's, which may differ from settings.overwrite */
  bool positive_up; /* CHECKPOINT_POSITIVE: up */
  bool binary;      /* written as Fortran records, by MAPL's type or by Cairn's format */
  bool header;      /* binary, and INTERNAL_HEADER asks for the two header records */

  /* For the two calls below. */
  char restart[SETTING_PATH], checkpoint[SETTING_PATH], ensemble_id[MAPL_NAME];
  bool has_tokens; /* such as %y4 */
  bool stamped;    /* mid-run names end in .YYYYMMDD_HHMMz.nc4, or .bin */
} mapl_state_keys;

/* name is <COMP>_INTERNAL, <COMP>_IMPORT or <COMP>_EXPORT, with the ending in any letter case. A
 * state that the file does not mention neither reads nor writes. Refuses what Cairn cannot honour,
 * and an unfilled placeholder in one of this state's keys. */
int mapl_find_state(const settings *s, const char *name, mapl_state_keys *state, failure *why);

/* `start` is the start of this run. Each gives "" if the state has no such file. The clocks must
 * have passed clock_check; one without a date is refused if the name needs one. */
int mapl_restart_name(const mapl_state_keys *state, const cairn_clock *start,
                      char path[SETTING_PATH], failure *why);
int mapl_checkpoint_name(const mapl_state_keys *state, const cairn_clock *start,
                         const cairn_clock *now, bool final, char path[SETTING_PATH], failure *why);

/* The files that stand for one of those names. Parts count from 0 and faces from 1. The caller
 * frees the result. */
char *mapl_part_name(const char *path, int part);
char *mapl_face_name(const char *path, int face);

#endif
