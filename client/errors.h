/* Where a compute rank keeps each error until a call returns it. A call returns one code, the same
 * on every rank, and no error may go unseen.
 *
 *     a local call fails ------------> local ---------> call --------> last
 *     the leader reports a failure --> unshared --> background --> last
 *
 * An error moves on at the next collective call, or the next allreduce. This module has no MPI. */
#ifndef CLIENT_ERRORS_H
#define CLIENT_ERRORS_H

#include "common/failure.h"

typedef struct {
  failure call;     /* of the collective call under way; this rank's until an allreduce shares it */
  failure local;    /* of a local call; the next collective call fails with it */
  failure unshared; /* of an earlier checkpoint, which so far only the root knows */
  failure background; /* the same once all ranks know it; it waits for a call with no error of its
                         own */
  failure calendar;   /* a date that the calendar lacks, returned once its checkpoint is durable */
  failure last;       /* what cairn_error_message gives */
} call_errors;

/* A local call has failed. Aborting there would print the same message from every rank. Returns the
 * code. */
int errors_add_local(call_errors *errors, int rank, const failure *why);
void errors_take_local(call_errors *errors, failure *into);

/* On the root: the outcome of a checkpoint, which may be no error. */
void errors_add_unshared(call_errors *errors, const failure *why);
/* On the root: what every rank should have as `background` after the next allreduce. */
failure errors_share_background(call_errors *errors);

/* Makes the calendar's error part of the call's. */
void errors_take_calendar(call_errors *errors);

/* Ends a call: moves the error that it returns to `last`, and gives its code. */
int errors_end_call(call_errors *errors);
/* Adds to `last` a background error that is still waiting, since the model may make no more calls.
 */
void errors_mention_background(call_errors *errors);

#endif
