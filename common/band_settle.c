/* Decides which rank supplies each value of a band. It takes one copy of each replica, and refuses
 * overlaps and holes. */
#include "common/band.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int by_tile(const void *a, const void *b) {
  const claim *x = *(claim *const *)a, *y = *(claim *const *)b;
  if (x->tile != y->tile) return x->tile < y->tile ? -1 : 1;
  return (x > y) - (x < y);
}

static bool same_block(const claim *a, const claim *b) {
  return a->peer == b->peer && a->block == b->block;
}

/* Replicas touch the same cells, so each of their writers picks the same one: the first. */
static void weigh_replicas(band *mine, cell_owners *cell) {
  claim **sorted = NEW(claim *, cell->claim_count);
  for (int c = 0; c < cell->claim_count; c++) sorted[c] = &cell->claims[c];
  qsort(sorted, cell->claim_count, sizeof(claim *), by_tile);
  for (int first = 0, end; first < cell->claim_count; first = end) {
    int others = 0;
    for (end = first + 1; end < cell->claim_count && sorted[end]->tile == sorted[first]->tile;
         end++)
      others += !same_block(sorted[end], sorted[end - 1]);
    for (int c = first; c < end; c++) {
      sorted[c]->weight = same_block(sorted[c], sorted[first]) ? -others : 1;
      mine->peers[sorted[c]->peer].weights[sorted[c]->number] = sorted[c]->weight;
    }
  }
  free(sorted);
}

/* One cell, with the number of a claim at each element. */
typedef struct {
  const band *band;
  const slab *slab;
  cell_owners *owners;
  box box;
  int32_t *map, *scratch;
  int origin;
} cell_coverage;

enum { NOBODY = -1 };

/* "lat=4, lon=17", for an element of the cell. */
static char *place_of(const cell_coverage *cell, const field *values, int64_t element) {
  char *text = text_copy("");
  for (int d = cell->slab->rank - 1; d >= 0; element /= cell->slab->cell[d--]) {
    int of = values->dims[values->rank - cell->slab->rank + d];
    char *longer = text_format("%s=%" PRId64 "%s%s", cell->band->plan->schema->dims[of].name,
                               cell->box.start[d] + element % cell->slab->cell[d] + cell->origin,
                               *text ? ", " : "", text);
    free(text);
    text = longer;
  }
  return text;
}

static int refuse_overlap(const cell_coverage *cell, int64_t element, const claim *a,
                          const claim *b, failure *why) {
  const field *values = &cell->band->plan->schema->fields[cell->slab->fields[0]];
  char *place = place_of(cell, values, element);
  failure_set(why, CAIRN_ERR_LAYOUT,
              "field \"%s\": %srank %d and %srank %d both claim %s; give each index one owner, or "
              "mark a staggered dimension CAIRN_SHARED_EDGES",
              values->name, a->block ? "a block of " : "", cell->band->peers[a->peer].rank,
              b->block ? "a block of " : "", cell->band->peers[b->peer].rank, place);
  free(place);
  return why->code;
}

/* Marks a claim's elements in the cell. It fails if another claim has one of them, unless that is a
 * shared edge. */
static int mark(cell_coverage *cell, int32_t c, failure *why) {
  const claim *claims = cell->owners->claims;
  view area = {.first = (char *)cell->map, .size = sizeof(int32_t)};
  claim_add_axes(&area, &claims[c], cell->slab);
  view_copy(&area, OUT_OF_VIEW, (char *)cell->scratch, NULL);
  int32_t rival = NOBODY;
  for (int64_t i = 0; i < claims[c].elements; i++) {
    int32_t before = cell->scratch[i];
    bool clash = before != NOBODY && !claims[before].edges && !claims[c].edges && rival == NOBODY;
    if (clash) rival = before;
    cell->scratch[i] = clash ? INT32_MAX : before != NOBODY && claims[c].edges ? before : c;
  }
  view_copy(&area, INTO_VIEW, (char *)cell->scratch, NULL);
  if (rival == NOBODY) return CAIRN_OK;
  int64_t element = 0;
  while (cell->map[element] != INT32_MAX) element++;
  return refuse_overlap(cell, element, &claims[rival], &claims[c], why);
}

static int check_holes(cell_coverage *cell, failure *why) {
  /* A cell is a contiguous run, so its padding is all at the end. */
  int64_t elements = shape_volume(cell->slab->rank, cell->box.count), hole = 0;
  while (hole < elements && cell->map[hole] != NOBODY) hole++;
  cell->owners->has_holes = hole < elements;
  for (int n = 0; hole < elements && n < cell->slab->field_count; n++) {
    const field *values = &cell->band->plan->schema->fields[cell->slab->fields[n]];
    if (values->may_have_holes || !field_bytes(values)) continue;
    char *place = place_of(cell, values, hole);
    failure_set(why, CAIRN_ERR_LAYOUT,
                "field \"%s\" has a hole: no rank owns %s; give it an owner, or give holes a "
                "value with cairn_allow_holes",
                values->name, place);
    free(place);
    return why->code;
  }
  return CAIRN_OK;
}

static int survey_cell(cell_coverage *cell, failure *why) {
  memset(cell->map, 0xff, shape_volume(cell->slab->rank, cell->slab->cell) * sizeof(int32_t));
  for (int c = 0; c < cell->owners->claim_count; c++)
    if (!is_spare_copy(cell->owners->claims[c].weight)) TRY(mark(cell, c, why));
  return check_holes(cell, why);
}

int band_settle(band *mine, int origin, failure *why) {
  cell_coverage cell = {.band = mine,
                        .map = NEW(int32_t, CHUNK_ELEMENTS),
                        .scratch = NEW(int32_t, CHUNK_ELEMENTS),
                        .origin = origin};
  int code = CAIRN_OK;
  for (int s = 0; s < mine->plan->slab_count; s++)
    for (int64_t n = 0; !code && n < band_cell_count(mine, s); n++) {
      cell.slab = &mine->plan->slabs[s];
      cell.owners = &mine->cells[s][n];
      grid_box(cell.slab->rank, cell.slab->shape, cell.slab->cell,
               slab_first_cell(cell.slab, mine->writer) + n, cell.box.start, cell.box.count);
      weigh_replicas(mine, cell.owners);
      code = survey_cell(&cell, why);
    }
  free(cell.map);
  free(cell.scratch);
  return code;
}
