/* The names of sets, and what a directory of them holds, for choosing, pruning and `cairn ls`. A
 * name only suggests a set; its manifest proves it. A list owns its paths. */
#ifndef STORE_SETS_SET_LIST_H
#define STORE_SETS_SET_LIST_H

#include "store/sets/manifest.h"

#define LATEST_NAME "latest"
#define RUN_START_PREFIX ".run-starts-at-"

/* An entry that is named as a set would be. */
typedef struct {
  int64_t sequence;
  cairn_clock clock;
  char *path;
} set_entry;

typedef struct {
  set_entry *entries; /* newest first */
  int count;
  char **others; /* the paths of all else, but for Cairn's own hidden names */
  int other_count;
  int64_t *run_starts; /* the numbers at which a run began beside another's sets */
  int run_start_count;
  char *latest;    /* where the link leads, or "" */
  int64_t highest; /* of the numbers that any name, or the link's target, starts with */
} set_list;

/* Free the list even if this fails. */
int sets_list(set_list *sets, const char *directory, failure *why);
void sets_free(set_list *sets);

/* The caller frees it. */
char *set_name(int64_t sequence, const cairn_clock *clock);
/* The number, if a name starts as a set's does, or else -1. */
int64_t set_name_number(const char *name);
/* Where the link `latest` leads, or "". The caller frees it. */
int latest_read(const char *directory, char **target, failure *why);

/* Whether a set bears exactly the name that Cairn gave it. */
bool set_bears_name(const char *name, const manifest *listing);
/* Whether the entry is shown to be a set under another name than its own. */
bool set_is_renamed(const set_entry *set);

#endif
