/* The kinds of control message. Everything but field data is one.
 *
 * Each body is a struct, named here beside its kind. X_pack gives its bytes, and X_unpack gives it
 * back. Unless its header says otherwise, an unpacked struct owns nothing: its pointers lead into
 * the message, and last as long as that does. orders.h has the messages between the root and the
 * leader, and job_messages.h those to and from the other writers. */
#ifndef COMM_MESSAGE_H
#define COMM_MESSAGE_H

#include "common/blob.h"

/* It is the message's MPI tag. */
typedef enum {
  /* These have no body, and are dealt with inside comm/. */
  PING,
  PONG,
  GOODBYE,
  NUDGE,

  /* Among the compute ranks; see allreduce.h. */
  CONTRIBUTION,
  RESULT,

  /* From a writer to a compute rank. */
  GRANT,  /* send_grant */
  SIGNAL, /* no body: to the root, from a writer rank that has caught one */

  /* From the leader to the root, one for each order or query. */
  COMPLETED, /* no body; after WRITE */
  PUBLISHED, /* commit_result */
  ANSWER,    /* query_answer */

  /* To any writer. */
  CLAIMS,   /* rank_claims, from a compute rank */
  START,    /* job_start, down the writers' tree */
  DONE,     /* job_report, up that tree */
  RESERVED, /* space_grant, from the leader */
  STOP,     /* stop_order, from the root and then down the tree */

  /* From a writer to the leader. */
  ALL_DONE, /* job_report, from the top of the tree: the leader's own rank */
  RESERVE,  /* space_request */

  /* From the root to the leader. First the orders, which the root does not wait for. */
  WRITE,  /* write_order */
  COMMIT, /* commit_order */
  /* The rest are queries, for each of which it waits. */
  PLAN,       /* plan_query */
  OPEN,       /* no body */
  CHECK_PATH, /* path_query */
  ASK,        /* header_query, answered by a header_answer */
  MAP,        /* map_query, answered by a map_answer */
  READ,       /* no body: reads what was last mapped */
  FINISH      /* finish_query */
} message_kind;

typedef struct {
  int source;
  message_kind kind;
  blob body;
} control_message;

#define NO_BODY ((blob){0})

#endif
