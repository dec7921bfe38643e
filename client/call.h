/* What all collective calls have in common. One is call_begin, then some steps, then call_end.
 *
 * A step leaves its error in io->errors.call, and returns the code that is there. A rank that has
 * an error still takes part in the next call_agree, which makes it every rank's. */
#ifndef CLIENT_CALL_H
#define CLIENT_CALL_H

#include "client/cairn.h"
#include "comm/allreduce.h"

typedef struct {
  char *name; /* in words, with its arguments; NULL between calls */
  double began;
  bool all_arrived; /* an allreduce has shown that every compute rank is inside it */
} current_call;

/* Refuses a NULL instance, and a rank that has no part in the model. */
int require_model_rank(cairn_io *io);
/* Ends a local call that has failed. */
int local_failure(cairn_io *io, const failure *why);

/* It takes the progress lock, and call_end gives that back. */
int call_begin(cairn_io *io, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns the error that the ranks have agreed on, or aborts with it. */
int call_end(cairn_io *io);
/* Ends the job with io->errors.last, which one rank prints. */
_Noreturn void abort_from(cairn_io *io, bool speaks);

/* Fails the call if the path is missing. */
void require_path(cairn_io *io, const char *path);
/* The path as the leader needs it, whatever its working directory; "" for NULL. The caller frees
 * it. */
char *path_for_leader(const char *path);

/* ---- Among the compute ranks ---- */

/* One allreduce, of the call's error and of `mine`, which may be NULL. */
int call_agree(cairn_io *io, contribution *mine);
/* The same under another name, which says more of what must be alike on every rank. */
int call_agree_as(cairn_io *io, const char *name, contribution *mine);
/* call_agree, which also replaces every rank's bytes with the root's. The caller frees them. */
int call_broadcast(cairn_io *io, blob *bytes);

/* Starts an allreduce between calls. `mine` must stay until call_settle, or the next call_begin,
 * has put the result there. */
void call_start_in_background(cairn_io *io, const char *name, contribution *mine);
void call_settle(cairn_io *io);

/* ---- With the leader ---- */

/* Once all writes are finished, the root puts a query, and every rank gets the answer. Takes over
 * the query. The caller frees the answer, which may be NULL. */
int call_query(cairn_io *io, message_kind kind, blob query, blob *answer);
/* For a query that the ranks have work in. The root waits for its error, which the ranks must then
 * agree on. */
void call_await_answer(cairn_io *io);
/* Waits until every checkpoint so far is published. */
int call_wait(cairn_io *io);

#endif
