#include "comm/team.h"

static int nth_rank(const team *own, const team *others, int n) {
  if (own->ranks) return own->ranks[n];
  for (int k = 0; k < others->count && others->ranks[k] <= n; k++) n++;
  return n;
}

void team_find_neighbours(team *own, const team *others) {
  own->first = nth_rank(own, others, 0);
  if (own->index < 0) return;
  own->parent = nth_rank(own, others, (own->index - 1) / TREE_RADIX);
  for (int n = 0; n < team_child_count(own); n++)
    own->children[n] = nth_rank(own, others, own->index * TREE_RADIX + 1 + n);
}
