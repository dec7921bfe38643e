/* What one block of one rank owns of a state, and the parts into which the plan's cells cut that. A
 * compute rank uses this to prepare. The block owns its selections, and the state its list of
 * parts. */
#ifndef COMMON_TILE_H
#define COMMON_TILE_H

#include "common/plan.h"

/* The indices that a block owns of one dimension, in rising order. */
typedef struct {
  int64_t start, count;
  int64_t *global; /* NULL if they run on from start */
  int32_t *local;  /* where each lies in the block's arrays; NULL if in this order */
  bool given;
} selection;

selection selection_of_range(int64_t start, int64_t count);
selection selection_of_list(const int64_t *indices, int32_t count);
void selection_free(selection *owned);

static inline int64_t selection_index(const selection *owned, int64_t n) {
  return owned->global ? owned->global[n] : owned->start + n;
}
spread selection_spread(const selection *owned, const dim *of);

/* Refuses an index that is out of range or listed twice. Messages count from origin. */
int selection_check(const selection *owned, const dim *of, int origin, failure *why);

/* A hash that is equal for replicas, in whatever order they hold their indices. Here and below, a
 * block is an array with a selection for each dimension. */
uint64_t tile_identity(const slab *the_slab, const selection *block);

/* Where a tile meets a cell. Shared edges are cut off as parts of their own. */
typedef struct {
  int slab, block;
  int64_t cell;
  uint64_t tile;
  int edges; /* along how many axes it is a shared edge; where parts meet, the fewest wins */
  /* The factor of the tile's checksum in a sum over its replicas, which is then 0 if they all
   * agree. It is 0 for a tile that has no replica. The copy that is sent has minus the number of
   * the others. Those each have 1, and are not sent; see is_spare_copy. */
  int weight;
  int64_t elements;
  int64_t first[MAX_DIMS], count[MAX_DIMS]; /* a run of each axis's selection */
} part;

typedef struct {
  part *items;
  int count;
} parts;

static inline bool is_spare_copy(int weight) { return weight > 0; }

void tile_cut(const plan *the_plan, int slab, const selection *block, int block_number, parts *out);

/* By slab, then cell, then block: the order in which they travel. */
void parts_sort(parts *all);
/* The first part at or after this cell. */
int parts_find(const parts *all, int slab, int64_t cell);

#endif
