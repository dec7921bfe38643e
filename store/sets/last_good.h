/* Finds the sets of a run that hold the last good copy of a state or a field. It goes by their
 * manifests alone, so `cairn ls` gives the same reasons as the job that prunes. */
#ifndef STORE_SETS_LAST_GOOD_H
#define STORE_SETS_LAST_GOOD_H

#include "store/sets/manifest.h"

typedef struct {
  const manifest *manifest;
  bool prunable; /* if not, it stays anyway and takes no other set's place */
  char *reason;  /* why it is held back, or NULL; the caller frees it */
} run_member;

/* Takes whole sets, newest first. It holds back one for each state and cause: the oldest, since a
 * model that blows up spoils one field after another. Only a field of which that set has no good
 * copy holds back another. */
void last_good_find(run_member *sets, int count);

#endif
