/* The compute ranks, or the writers. Each team is a tree, so that no rank hears from all the
 * others. The first compute rank is the root, and the first writer is the leader. */
#ifndef COMM_TEAM_H
#define COMM_TEAM_H

#include "common/memory.h"

enum { TREE_RADIX = 16 };

typedef struct {
  int count;
  int *ranks; /* rising; only of the writers, since no rank keeps anything for every other */
  int index;  /* of this rank, or -1 */
  int first, parent, children[TREE_RADIX]; /* ranks */
} team;

static inline int team_child_count(const team *all) {
  return MAX(MIN(all->count - all->index * TREE_RADIX - 1, TREE_RADIX), 0);
}

/* Fills in a team's first rank, and this rank's neighbours in its tree. A team with no list of
 * ranks has all those that `others` lacks. */
void team_find_neighbours(team *own, const team *others);

#endif
