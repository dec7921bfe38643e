/* How the compute ranks agree. Ballots go up a tree and are combined; the root's verdict comes
 * down. Every collective call is one or more votes, and ends with one. So ranks that make different
 * calls are told so, an error on one is an error on all, and a rank that waits knows that its
 * neighbours are still inside the call. Unlike MPI's collectives, a vote knows whom it is waiting
 * for. */
#ifndef CLIENT_VOTE_H
#define CLIENT_VOTE_H

#include "comm/network.h"

enum { PEAK_COUNT = 6 };

typedef struct {
  bool calls_differ;
  failure why;              /* the verdict has one rank's */
  double peaks[PEAK_COUNT]; /* the verdict has the largest of each */
  uint64_t *sums;           /* the caller's; the verdict's totals replace them */
  int sum_count;
  blob gathered; /* the root gets every rank's; only for naming an error */
  blob payload;  /* the verdict has the root's */
} ballot;

typedef struct {
  network *net;
  enum { NO_VOTE, GATHERING, SENT_UP, DECIDED } phase;
  char *call;
  ballot *ballot;
  blob children[TREE_RADIX];
  int arrived;
  bool calls_differed; /* in the last one */
} vote;

/* call is what this rank is doing, in words. The ballot becomes the verdict. */
void vote_start(vote *self, const char *call, ballot *mine);
void vote_receive(vote *self, letter *arrived);
/* Call once the phase is DECIDED. */
void vote_end(vote *self);

#endif
