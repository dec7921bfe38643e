/* Chooses the set to restore: one is found, the restore is refused, or it starts cold. The library
 * and the command both decide that here, falling back included. */
#ifndef STORE_SETS_SET_CHOICE_H
#define STORE_SETS_SET_CHOICE_H

#include "store/sets/set.h"

/* One restore, which chooses again if its set turns out damaged as it is read. The caller fills in
 * the first group of members, and ends it with set_search_free. */
typedef struct {
  const char *directory, *start_from; /* "" is none */
  bool announce;                      /* what is passed over, and what has no effect */

  bool waited, has_chosen;
  names suspected, damaged; /* the paths of sets in which damage was found once, and twice */
  failure last_damage;
} set_search;

typedef struct {
  char *path;      /* NULL for a cold start */
  bool inherited;  /* it came from start_from */
  int64_t highest; /* as in the directory's set_list */
  manifest manifest;
} chosen_set;

/* After CAIRN_ERR_CHECKSUM, the path is that of the set at fault. Free the choice even if this
 * fails. */
int set_choose(set_search *search, chosen_set *out, failure *why);
/* Tells of damage that was found in reading a set. The next choice takes that set once more, and
 * passes over it only if the damage shows again. */
void set_search_note_damage(set_search *search, const char *path, const failure *damage);

void set_search_free(set_search *search);
void chosen_set_free(chosen_set *chosen);

/* Whether a list's n-th other entry is a set under a name of the user's, and not just a link. */
bool set_is_stray(const set_list *sets, int n);

#endif
