#include "common/tile.h"

#include "common/checksum.h"
#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

selection selection_of_range(int64_t start, int64_t count) {
  return (selection){.start = start, .count = count, .given = true};
}

typedef struct {
  int64_t global;
  int32_t local;
} listed;

static int by_index(const void *a, const void *b) {
  int64_t x = ((const listed *)a)->global, y = ((const listed *)b)->global;
  return (x > y) - (x < y);
}

static void sort_list(selection *owned) {
  listed *pairs = NEW(listed, owned->count);
  for (int32_t i = 0; i < owned->count; i++) pairs[i] = (listed){owned->global[i], i};
  qsort(pairs, owned->count, sizeof *pairs, by_index);
  owned->local = NEW(int32_t, owned->count);
  for (int32_t i = 0; i < owned->count; i++) {
    owned->global[i] = pairs[i].global;
    owned->local[i] = pairs[i].local;
  }
  free(pairs);
}

selection selection_of_list(const int64_t *indices, int32_t count) {
  selection owned = selection_of_range(0, count);
  if (!count) return owned;
  owned.global = duplicate(indices, count * sizeof *indices);
  int32_t i = 1;
  while (i < count && indices[i - 1] < indices[i]) i++;
  if (i < count) sort_list(&owned);
  owned.start = owned.global[0];
  for (i = 1; i < count; i++)
    if ((uint64_t)owned.global[i] - (uint64_t)owned.global[i - 1] != 1) return owned;
  free(owned.global);
  owned.global = NULL;
  return owned;
}

void selection_free(selection *owned) {
  free(owned->global);
  free(owned->local);
}

spread selection_spread(const selection *owned, const dim *of) {
  /* Layers are always taken in order, one dimension an axis. */
  if (owned->local || of->rank > 1) return DECOMPOSED;
  if (owned->count == of->length) return WHOLE_EVERYWHERE;
  return owned->count ? DECOMPOSED : WHOLE_OR_NOTHING;
}

/* How many of the indices from the n-th lie below end. */
static int64_t run_below(const selection *owned, int64_t n, int64_t end) {
  if (!owned->global) return MIN(owned->count, end - owned->start) - n;
  int64_t last = n;
  while (last < owned->count && owned->global[last] < end) last++;
  return last - n;
}

int selection_check(const selection *owned, const dim *of, int origin, failure *why) {
  if (!owned->count) return CAIRN_OK;
  int64_t index = owned->start;
  if (index >= 0 && index < of->length) {
    int64_t inside = run_below(owned, 0, of->length);
    if (inside < owned->count) index = selection_index(owned, inside);
  }
  if (index < 0 || index >= of->length)
    return FAIL(why, CAIRN_ERR_LAYOUT,
                "claims index %" PRId64 " of \"%s\", which runs from %d to %" PRId64,
                (int64_t)((uint64_t)index + origin), of->name, origin, of->length - 1 + origin);
  for (int64_t i = 1; owned->global && i < owned->count; i++)
    if (owned->global[i] == owned->global[i - 1])
      return FAIL(why, CAIRN_ERR_LAYOUT, "lists index %" PRId64 " of \"%s\" twice",
                  owned->global[i] + origin, of->name);
  return CAIRN_OK;
}

static bool tile_is_empty(const slab *the_slab, const selection *block) {
  for (int g = 0; g < the_slab->optional_axis_count; g++)
    if (!block[the_slab->optional_axes[g]].count) return true;
  for (int a = 0; a < the_slab->axis_count; a++)
    if (!block[the_slab->axes[a].dim].count) return true;
  return false;
}

uint64_t tile_identity(const slab *the_slab, const selection *block) {
  uint64_t hash = 0;
  for (int a = 0; a < the_slab->axis_count; a++) {
    const selection *owned = &block[the_slab->axes[a].dim];
    hash = hash_mix(hash_mix(hash, owned->start), owned->count);
    for (int64_t i = 0; owned->global && i < owned->count; i++)
      hash = hash_mix(hash, owned->global[i]);
  }
  return hash;
}

/* `so_far` is cut along the axes before a. */
static void cut_axis(const plan *the_plan, const selection *block, const part *so_far, int a,
                     parts *out) {
  const slab *the_slab = &the_plan->slabs[so_far->slab];
  if (a == the_slab->axis_count) {
    *APPEND(out->items, out->count) = *so_far;
    return;
  }
  const slab_axis *axis = &the_slab->axes[a];
  const selection *owned = &block[axis->dim];
  bool has_edge = the_slab->decomposed && owned->count > 1 &&
                  (the_plan->schema->dims[axis->dim].marks & CAIRN_SHARED_EDGES);
  int64_t edge = owned->count - has_edge;
  for (int64_t n = 0; n < owned->count;) {
    int64_t cell = axis_cell_of(axis, selection_index(owned, n)), start, end;
    axis_cell_range(axis, cell, &start, &end);
    part next = *so_far;
    next.cell = next.cell * axis_cell_count(axis) + cell;
    next.first[a] = n;
    next.count[a] = n == edge ? 1 : MIN(run_below(owned, n, end), edge - n);
    next.elements *= next.count[a];
    next.edges += n == edge;
    cut_axis(the_plan, block, &next, a + 1, out);
    n += next.count[a];
  }
}

void tile_cut(const plan *the_plan, int slab, const selection *block, int block_number,
              parts *out) {
  if (tile_is_empty(&the_plan->slabs[slab], block)) return;
  part whole = {.slab = slab,
                .block = block_number,
                .tile = tile_identity(&the_plan->slabs[slab], block),
                .elements = 1};
  cut_axis(the_plan, block, &whole, 0, out);
}

static int by_place(const void *a, const void *b) {
  const part *x = a, *y = b;
  if (x->slab != y->slab) return x->slab - y->slab;
  if (x->cell != y->cell) return x->cell < y->cell ? -1 : 1;
  if (x->block != y->block) return x->block - y->block;
  /* The order does not matter here, as long as every replica uses the same one. */
  return memcmp(x->first, y->first, sizeof x->first);
}

void parts_sort(parts *all) {
  if (all->count) qsort(all->items, all->count, sizeof(part), by_place);
}

int parts_find(const parts *all, int slab, int64_t cell) {
  int low = 0, high = all->count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    const part *at = &all->items[middle];
    if (at->slab < slab || (at->slab == slab && at->cell < cell))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
