/* What MAPL's own keys ask of Cairn, from an rc file or from MAPL 3's cap.yaml. Nothing here uses
 * MPI or the disk, and equal arguments give equal answers, errors included, on every rank.
 *
 * settings_load has already put RECORD_* (or MAPL 3's alarms) into settings.schedule, and
 * overwrite_checkpoint into settings.overwrite. What is left needs the job, a clock or a state:
 *
 *   mapl_resolve        once, before world is split; then one rank prints settings.mapl.notes
 *   mapl_start_segment  once, when the model's start time is known
 *   mapl_find_state     for each state, and then mapl_restart_name and mapl_checkpoint_name
 *
 * Any other key of the rc file, such as COMP.IM_WORLD, is found with rc.h in settings.mapl.rc. */
#ifndef ADAPTERS_MAPL_KEYS_KEYS_H
#define ADAPTERS_MAPL_KEYS_KEYS_H

#include "config/settings.h"

/* ---- The job ---- */

typedef enum {
  MAPL_MODEL,  /* always world ranks 0 to model_ranks - 1 */
  MAPL_WRITER, /* a dedicated writer of Cairn's */
  MAPL_EITHER, /* one of those two, as settings.writers decides in the usual way */
  MAPL_SERVER, /* History's server, or another of MAPL's: neither role */
  MAPL_IDLE,   /* nobody's: neither role */
  MAPL_ROLES
} mapl_role;

typedef struct {
  int ranks[MAPL_ROLES]; /* how many have each role */
} mapl_census;

/* Gives each rank of world a role. node[r] is any number from 0 to ranks - 1 that the ranks of one
 * node share, such as the lowest of them.
 *
 * Leave out the MAPL_SERVER and MAPL_IDLE ranks, keep the order of the others, and split those by
 * s->writers and s->inline_writers, which this sets: the writers are the last of them.
 *
 * Every rank is MAPL_EITHER if no MAPL key is in use, if the file does not give the model's size,
 * or if the user set `writers` by nodes. The caller should then compare the size of the model with
 * s->mapl.model_ranks, unless that is 0.
 *
 * Adds to s->mapl.notes. Call it once. */
int mapl_resolve(settings *s, int ranks, const int *node, mapl_role *roles, mapl_census *census,
                 failure *why);

/* Whether checkpoints go to MAPL's files, and not into sets. Refuses keys for both. */
int mapl_choose_files(const settings *chosen, bool *in_use, failure *why);

/* Adds MAPL 3's offsets, which count from `start`, to s->schedule. *due says whether MAPL writes at
 * the start itself, which it does only when a reference time equals it; after that, ask
 * schedule_advance. Call it once. */
int mapl_start_segment(settings *s, const cairn_clock *start, bool *due, failure *why);

/* ---- A state ---- */

enum { MAPL_NAME = 256 };

typedef struct {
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
} mapl_state;

/* name is <COMP>_INTERNAL, <COMP>_IMPORT or <COMP>_EXPORT, with the ending in any letter case. A
 * state that the file does not mention neither reads nor writes. Refuses what Cairn cannot honour,
 * and an unfilled placeholder in one of this state's keys. */
int mapl_find_state(const settings *s, const char *name, mapl_state *state, failure *why);

/* `start` is the start of this run. Each gives "" if the state has no such file. The clocks must
 * have passed clock_check; one without a date is refused if the name needs one. */
int mapl_restart_name(const mapl_state *state, const cairn_clock *start, char path[SETTING_PATH],
                      failure *why);
int mapl_checkpoint_name(const mapl_state *state, const cairn_clock *start, const cairn_clock *now,
                         bool final, char path[SETTING_PATH], failure *why);

/* The files that stand for one of those names. Parts count from 0 and faces from 1. The caller
 * frees the result. */
char *mapl_part_name(const char *path, int part);
char *mapl_face_name(const char *path, int face);

#endif
