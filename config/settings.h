/* Cairn's settings. They hold no pointer, so one rank loads them, with load.h, and broadcasts the
 * bytes. */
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

typedef enum {
  ROLE_MODEL,        /* these are always the first ranks */
  ROLE_WRITER,       /* a dedicated writer */
  ROLE_EITHER,       /* one of those two, as `writers` decides */
  ROLE_OTHER_SERVER, /* it runs a server of the model's own, and is not Cairn's */
  ROLE_IDLE,         /* nobody's */
  ROLE_COUNT
} rank_role;

typedef struct {
  rank_share writers;        /* a count of 0 is inline mode */
  rank_share inline_writers; /* the compute ranks that write in inline mode */
  int64_t writer_memory;     /* bytes */
  int64_t snapshot_memory;   /* bytes for each state on each rank; 0 is no cap */

  char directory[SETTING_PATH];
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

  /* Which keys the user has set. Those win over what the model's own keys imply, and a directory
   * means that the user wants sets. */
  bool directory_given, writers_given, inline_writers_given, overwrite_given;

  char notes[8192]; /* lines, each ending in a newline, for one rank to print once */
  rc_file rc;       /* empty unless the settings came from an rc file */
} settings;

/* How a state is to be stored. Whether that is possible is for the format to say. */
storage settings_storage(const settings *chosen, const char *state);
/* Whether `format` has an item for this very state. */
bool settings_give_format(const settings *chosen, const char *state);

/* Warns, once each, of the items for a state that is not among these. It is no error, since one
 * file may serve models with different components. */
void settings_report_strays(settings *chosen, const char *const *states, int count);

#endif
