#include "common/band.h"

#include "common/checksum.h"
#include "common/memory.h"
#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void put_axis(blob *message, const slab_axis *axis, const selection *owned, int64_t first,
                     int64_t count) {
  int64_t index = selection_index(owned, first), origin, end;
  axis_cell_range(axis, axis_cell_of(axis, index), &origin, &end);
  bool listed = selection_index(owned, first + count - 1) - index != count - 1;
  int32_t head[] = {listed ? -1 : (int32_t)(index - origin), (int32_t)count};
  PUT(message, head);
  for (int64_t n = first; listed && n < first + count; n++) {
    int32_t within = (int32_t)(owned->global[n] - origin);
    PUT(message, within);
  }
}

static void get_axis(blob *message, claim_axis *axis) {
  GET(message, axis->start);
  GET(message, axis->count);
  if (axis->start >= 0) return;
  size_t size = axis->count * sizeof(int32_t);
  axis->start = 0;
  axis->index = duplicate(blob_take(message, size), size);
}

void claim_put(blob *message, const plan *cuts, const part *mine, const selection *block) {
  const slab *layer = &cuts->slabs[mine->slab];
  PUT(message, mine->slab);
  PUT(message, mine->cell);
  PUT(message, mine->block);
  PUT(message, mine->edges);
  PUT(message, mine->tile);
  for (int a = 0; a < layer->axis_count; a++)
    put_axis(message, &layer->axes[a], &block[layer->axes[a].dim], mine->first[a], mine->count[a]);
}

static int64_t cells_in(const band *mine, int s) {
  const slab *layer = &mine->plan->slabs[s];
  return slab_end_cell(layer, mine->writer) - slab_first_cell(layer, mine->writer);
}

static cell_owners *cell_at(const band *mine, int s, int64_t cell) {
  return &mine->cells[s][cell - slab_first_cell(&mine->plan->slabs[s], mine->writer)];
}

const cell_owners *band_cell(const band *mine, const walk *chunk) {
  return cell_at(mine, mine->plan->fields[chunk->field].slab, chunk->cell);
}

void band_start(band *mine, const plan *cuts, int writer) {
  *mine = (band){.plan = cuts, .writer = writer, .cells = NEW(cell_owners *, cuts->slab_count)};
  for (int s = 0; s < cuts->slab_count; s++) mine->cells[s] = NEW(cell_owners, cells_in(mine, s));
}

void band_add_peer(band *mine, int rank, blob *claims) {
  peer *added = APPEND(mine->peers, mine->peer_count);
  added->rank = rank;
  added->turn = band_turn(mine->writer, rank);
  while (!blob_ended(claims)) {
    int s;
    GET(claims, s);
    cell_owners *cell = cell_at(mine, s, blob_get_int(claims));
    claim *next = APPEND(cell->claims, cell->claim_count);
    *next = (claim){.peer = mine->peer_count - 1, .number = added->claim_count++, .elements = 1};
    GET(claims, next->block);
    GET(claims, next->edges);
    GET(claims, next->tile);
    for (int a = 0; a < mine->plan->slabs[s].axis_count; a++) {
      get_axis(claims, &next->axes[a]);
      next->elements *= next->axes[a].count;
    }
    cell->most_edges = MAX(cell->most_edges, next->edges);
    mine->most_claims = MAX(mine->most_claims, cell->claim_count);
  }
  added->weights = NEW(int, added->claim_count);
}

/* Appends the slab's axes, for a buffer in which cells have their full shape. */
static void add_axes(view *out, const claim *owner, const slab *layer) {
  int64_t stride = out->size;
  for (int a = layer->axis_count - 1; a >= 0; a--) {
    const claim_axis *axis = &owner->axes[a];
    out->axes[out->rank + a] = (view_axis){axis->count, stride, axis->index};
    out->first += axis->start * stride;
    stride *= layer->axes[a].step;
  }
  out->rank += layer->axis_count;
}

view claim_view(const claim *owner, const walk *chunk, char *buffer) {
  const plan *cuts = chunk->plan;
  const field_plan *cut_up = &cuts->fields[chunk->field];
  const slab *layer = &cuts->slabs[cut_up->slab];
  view out = {.first = buffer, .size = type_size(cuts->schema->fields[chunk->field].type)};
  /* A chunk's layers are a contiguous run, so one axis covers them. */
  if (cut_up->layer_rank)
    out.axes[out.rank++] =
        (view_axis){chunk->layers, shape_volume(layer->rank, layer->cell) * out.size, NULL};
  add_axes(&out, owner, layer);
  return out;
}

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
} survey;

enum { NOBODY = -1 };

/* "lat=4, lon=17", for an element of the cell. */
static char *place_of(const survey *cell, const field *values, int64_t element) {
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

static int refuse_overlap(const survey *cell, int64_t element, const claim *a, const claim *b,
                          failure *why) {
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

/* Marks a claim's elements, and refuses it if another has any of them outright. */
static int mark(survey *cell, int32_t c, failure *why) {
  const claim *claims = cell->owners->claims;
  view area = {.first = (char *)cell->map, .size = sizeof(int32_t)};
  add_axes(&area, &claims[c], cell->slab);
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

static int check_holes(survey *cell, failure *why) {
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

static int survey_cell(survey *cell, failure *why) {
  memset(cell->map, 0xff, shape_volume(cell->slab->rank, cell->slab->cell) * sizeof(int32_t));
  for (int c = 0; c < cell->owners->claim_count; c++)
    if (!is_spare_copy(cell->owners->claims[c].weight)) TRY(mark(cell, c, why));
  return check_holes(cell, why);
}

int band_settle(band *mine, int origin, failure *why) {
  survey cell = {.band = mine,
                 .map = NEW(int32_t, CHUNK_ELEMENTS),
                 .scratch = NEW(int32_t, CHUNK_ELEMENTS),
                 .origin = origin};
  int code = CAIRN_OK;
  for (int s = 0; s < mine->plan->slab_count; s++)
    for (int64_t n = 0; !code && n < cells_in(mine, s); n++) {
      cell.slab = &mine->plan->slabs[s];
      cell.owners = &mine->cells[s][n];
      grid_piece(cell.slab->rank, cell.slab->shape, cell.slab->cell,
                 slab_first_cell(cell.slab, mine->writer) + n, cell.box.start, cell.box.count);
      weigh_replicas(mine, cell.owners);
      code = survey_cell(&cell, why);
    }
  free(cell.map);
  free(cell.scratch);
  return code;
}

uint64_t band_turn(int writer, int rank) { return hash_mix(hash_mix(0, writer), rank); }

static int by_turn(const void *a, const void *b) {
  uint64_t x = ((const peer *)a)->turn, y = ((const peer *)b)->turn;
  return (x > y) - (x < y);
}

/* The claims keep their order, by which all writers choose the same replica and the same edge. */
void band_order_peers(band *mine) {
  if (!mine->peer_count) return;
  peer *before = duplicate(mine->peers, mine->peer_count * sizeof(peer));
  qsort(mine->peers, mine->peer_count, sizeof(peer), by_turn);
  for (int s = 0; s < mine->plan->slab_count; s++)
    for (cell_owners *cell = mine->cells[s]; cell < mine->cells[s] + cells_in(mine, s); cell++)
      for (claim *owner = cell->claims; owner < cell->claims + cell->claim_count; owner++) {
        const peer *now =
            bsearch(&before[owner->peer], mine->peers, mine->peer_count, sizeof(peer), by_turn);
        owner->peer = (int)(now - mine->peers);
      }
  free(before);
}

void band_free(band *mine) {
  for (int s = 0; mine->plan && s < mine->plan->slab_count; s++) {
    for (int64_t n = 0; n < cells_in(mine, s); n++) {
      cell_owners *cell = &mine->cells[s][n];
      for (int c = 0; c < cell->claim_count; c++)
        for (int a = 0; a < MAX_DIMS; a++) free(cell->claims[c].axes[a].index);
      free(cell->claims);
    }
    free(mine->cells[s]);
  }
  for (int p = 0; p < mine->peer_count; p++) free(mine->peers[p].weights);
  free(mine->cells);
  free(mine->peers);
  *mine = (band){0};
}
