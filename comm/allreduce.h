/* How the compute ranks agree. Contributions go up their tree and are combined, and the root's
 * result comes down. Every collective call of Cairn's is one or more of these, and ends with one.
 *
 * It is not MPI's allreduce, for three reasons. Ranks that make different calls are told so, where
 * MPI would hang. An error on one rank becomes an error on all. And a rank knows which others it is
 * waiting for, so the watchdog can name them. */
#ifndef COMM_ALLREDUCE_H
#define COMM_ALLREDUCE_H

#include "comm/network.h"

enum { MAXIMUM_COUNT = 6 };

/* One rank's part. The result replaces it. The caller owns all that it points to. */
typedef struct {
  failure why;                  /* the result has one rank's */
  double maxima[MAXIMUM_COUNT]; /* the result has the largest of each */
  uint64_t *sums;               /* the result has their totals */
  int sum_count;
  blob gathered;  /* the root gets every rank's; only for naming an error */
  blob from_root; /* the result has the root's */
} contribution;

/* A rank has one, which serves for one allreduce after another. Start it with only `net` set. */
typedef struct {
  network *net;
  enum { NOT_REDUCING, GATHERING, SENT_UP, REDUCED } phase;
  bool calls_differed;  /* in the last one that has ended */
  bool has_long_result; /* which may not leave for the children until this rank polls again */

  char *call;
  contribution *own;
  blob children[TREE_RADIX];
  int arrived;
  bool calls_differ;
} allreduce;

/* `call` is what this rank is doing, in words, which must be the same on every rank. */
void allreduce_start(allreduce *self, const char *call, contribution *own);
/* Takes over the body of a CONTRIBUTION or a RESULT. */
void allreduce_receive(allreduce *self, control_message *arrived);
/* Call once the phase is REDUCED. */
void allreduce_end(allreduce *self);

#endif
