/* Applies `keep` to a run's sets, for the catalog that owns it. It lists the directory once, and
 * from then on looks only at the sets that `keep` counts or holds back, so that a checkpoint costs
 * the same beside any number. */
#ifndef STORE_SETS_RETENTION_H
#define STORE_SETS_RETENTION_H

#include "common/schedule.h"
#include "store/sets/set_list.h"

typedef struct tracked_set tracked_set;

typedef struct {
  int64_t keep;        /* 0: all */
  interval keep_every; /* its count is 0 if it is not set */
  calendar calendar;
} retention_policy;

/* Records in a new set's manifest which keep_every has judged it. */
void retention_note_policy(const retention_policy *policy, manifest *listing);

/* The caller fills in the first group of members. */
typedef struct {
  const char *directory;
  retention_policy policy;
  bool log;

  bool listed;
  tracked_set *sets; /* oldest first */
  int count;
} retention;

/* Call with each set of the run once it is durable. Failures are warnings, since that set is safe.
 */
void retention_prune(retention *self, const token *run, const char *newest);
void retention_free(retention *self);

#endif
