/* What ranks say to each other. Field data has a communicator of its own and two tags; everything
 * else is a letter, whose kind is its tag. The root is the first compute rank, and the leader the
 * first writer. Letters to or from many ranks go along a tree, so no rank hears from all. */
#ifndef COMM_WIRE_H
#define COMM_WIRE_H

#include "common/memory.h"

/* A write takes one message for each rank, writer and window. A read starts another once one has
 * this much, so that a rank can take them all through a buffer that stays in its cache. */
enum { READ_MESSAGE_BYTES = 384 * 1024 };
enum { TAG_WRITE, TAG_READ, TAG_ARRIVALS /* at start-up, before any field data */ };

/* How many messages of field data a rank has under way. Open MPI's shared memory stalls at a few
 * times this while the sender is computing. */
enum { IN_FLIGHT_LIMIT = 64 };

typedef enum {
  PING,
  PONG,
  NUDGE, /* means nothing; see post.h */

  /* To a compute rank. */
  BALLOT,    /* from a child in the tree */
  VERDICT,   /* from the parent */
  GRANT,     /* from a writer: its number, the rank's credit, and the weight of each claim */
  SIGNAL,    /* to the root, from a writer rank that has had one */
  SEALED,    /* these three go from the leader to the root, one for each order: after WRITE, */
  PUBLISHED, /* after COMMIT, with the failure and the statistics, */
  ANSWER,    /* and after a query, with the failure and what was asked */

  /* To a writer. */
  CLAIMS,   /* from a compute rank: a state's number, and its parts in the writer's band */
  START,    /* down the tree: a job's id, kind and state, then what that kind needs */
  DONE,     /* up the tree: the id, a failure, seconds starved, each field's digest, the chunks */
  RESERVED, /* from the leader: a window's number, and its offset in the data */
  STOP,     /* down the tree, with the failure of cairn_init if it had one */

  /* To the leader: first from the writers, then the root's orders. */
  JOB_DONE,
  RESERVE, /* a space_request */
  WRITE,
  COMMIT,
  /* Queries, of which the root has one open at a time. */
  PLAN,
  OPEN,
  CHECK_PATH,
  ASK,
  MAP_FILES,
  MAP_SET,
  READ,
  FINISH
} letter_kind;

/* What a COMMIT says of the files written since the last one. A failure follows it. */
typedef struct {
  cairn_clock clock;
  bool permanent;
  double stall;
  double waited; /* of the stall, for an earlier checkpoint to leave */
} commit_order;

/* How the answer to MAP_SET starts. */
typedef struct {
  bool found;
  cairn_clock clock;
} set_choice;

enum { TREE_RADIX = 16 };

/* The compute ranks, or the writers, and this rank's neighbours in their tree. */
typedef struct {
  int count;
  int *ranks; /* rising; only of the writers, since no rank keeps anything for every other */
  int index;  /* of this rank, or -1 */
  int first, parent, children[TREE_RADIX];
} team;

static inline int team_child_count(const team *all) {
  return MAX(MIN(all->count - all->index * TREE_RADIX - 1, TREE_RADIX), 0);
}

#endif
