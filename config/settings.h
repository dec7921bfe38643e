/* Cairn's settings. They hold no pointer, so one rank loads them and broadcasts the bytes. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include "common/failure.h"
#include "common/schedule.h"
#include "common/storage.h"
#include "config/rc.h"

#include <stddef.h>

enum { SETTING_PATH = 4096, SETTINGS_FILE_LIMIT = 1 << 20 };

/* "4", "1 per node" or "2 nodes". */
typedef enum { SHARE_RANKS, SHARE_PER_NODE, SHARE_NODES } share_unit;
typedef struct {
  int count;
  share_unit unit;
} rank_share;

/* A value for every state, and others for some. settings_storage looks them up. */
typedef struct {
  int count;
  struct {
    char state[256];
    int value;
    bool reported; /* as naming no state */
  } items[128];
} by_state;

/* What MAPL's keys say of the whole job. mapl.h puts it to use. */
typedef struct {
  enum { MAPL_NO_KEYS, MAPL_RC_KEYS, MAPL_YAML_KEYS } keys;
  int nx, ny;             /* 0 if not given */
  int model_ranks;        /* NX x NY, or model_petcount; 0 if not given */
  int server_nodes;       /* IOSERVER_NODES, or the sum over mapl.servers */
  int num_writers;        /* NUM_WRITERS */
  bool spare_ranks_write; /* WRITE_RESTART_BY_OSERVER; always so in MAPL 3 */
  bool enabled;           /* MAPL 3's cap.checkpointing.enabled */
  int offset_count;
  interval offsets[64]; /* MAPL 3's, from the start of the run */

  bool writers_given, inline_writers_given, overwrite_given; /* Cairn's own keys, which win */

  char notes[8192]; /* lines, each ending in a newline, for one rank to print once */
  rc_file rc;       /* empty unless the settings came from an rc file */
} mapl_settings;

typedef struct {
  rank_share writers;        /* a count of 0 is inline mode */
  rank_share inline_writers; /* the compute ranks that write in inline mode */
  int64_t writer_memory;     /* bytes */
  int64_t snapshot_memory;   /* bytes for each state on each rank; 0 is no cap */

  char directory[SETTING_PATH];
  bool directory_given; /* by the user, who then means to write sets */
  char start_from[SETTING_PATH];
  int64_t keep;        /* 0 keeps all */
  interval keep_every; /* a count of 0 is none */
  bool overwrite;
  bool allow_narrowing;
  by_state format, compression, split;
  int64_t stripe_size; /* bytes; 0 is as the filesystem says */
  char hints[4096];    /* for MPI-IO: lines of key=value, each ending in a newline */

  schedule schedule;
  double walltime;  /* seconds from the start of the process; 0 is none */
  double job_end;   /* Slurm's end of the job, in seconds since 1970; 0 is none */
  uint64_t signals; /* bit n stands for signal n */
  char stop_file[SETTING_PATH];

  double timeout;         /* seconds; 0 turns the watchdog off */
  double compute_timeout; /* for a rank that may only be computing; never the shorter */
  bool return_errors;

  bool log;
  char stats_file[SETTING_PATH];
  char trace_file[SETTING_PATH];

  mapl_settings mapl;
} settings;

/* Takes the defaults, then the file (path may be NULL), then the environment. Even when it fails,
 * return_errors is what the user asked for, as far as that can be read. A file is YAML, unless its
 * name has ".rc" in it and does not end in .yaml or .yml. */
int settings_load(settings *out, const char *path, failure *why);

/* The same from a file's bytes, and a list of NAME=value that ends with NULL or is NULL. */
int settings_parse(settings *out, const char *path, const char *bytes, size_t size,
                   char *const *environment, failure *why);

/* How a state is to be stored. Whether that is possible is for the format to say. */
storage settings_storage(const settings *chosen, const char *state);

/* Warns, once each, of the items for a state that is not among these. It is no error, since one
 * file may serve models with different components. */
void settings_report_strays(settings *chosen, const char *const *states, int count);

/* Undoes what editors and web pages add: a byte-order mark, CR, and no-break spaces. The caller
 * frees *text. */
int clean_text(const char *bytes, size_t size, char **text, failure *why);

#endif
