#include "common/band.h"

#include "common/checksum.h"
#include "common/memory.h"
#include "common/values.h"

#include <stdlib.h>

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

void claim_put(blob *message, const plan *the_plan, const part *mine, const selection *block) {
  const slab *the_slab = &the_plan->slabs[mine->slab];
  PUT(message, mine->slab);
  PUT(message, mine->cell);
  PUT(message, mine->block);
  PUT(message, mine->edges);
  PUT(message, mine->tile);
  for (int a = 0; a < the_slab->axis_count; a++)
    put_axis(message, &the_slab->axes[a], &block[the_slab->axes[a].dim], mine->first[a],
             mine->count[a]);
}

int64_t band_cell_count(const band *mine, int s) {
  const slab *the_slab = &mine->plan->slabs[s];
  return slab_end_cell(the_slab, mine->writer) - slab_first_cell(the_slab, mine->writer);
}

static cell_owners *cell_at(const band *mine, int s, int64_t cell) {
  return &mine->cells[s][cell - slab_first_cell(&mine->plan->slabs[s], mine->writer)];
}

const cell_owners *band_cell(const band *mine, const chunk_iterator *chunk) {
  return cell_at(mine, mine->plan->fields[chunk->field].slab, chunk->cell);
}

void band_start(band *mine, const plan *the_plan, int writer) {
  *mine =
      (band){.plan = the_plan, .writer = writer, .cells = NEW(cell_owners *, the_plan->slab_count)};
  for (int s = 0; s < the_plan->slab_count; s++)
    mine->cells[s] = NEW(cell_owners, band_cell_count(mine, s));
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

void claim_add_axes(view *out, const claim *owner, const slab *the_slab) {
  int64_t stride = out->size;
  for (int a = the_slab->axis_count - 1; a >= 0; a--) {
    const claim_axis *axis = &owner->axes[a];
    out->axes[out->rank + a] = (view_axis){axis->count, stride, axis->index};
    out->first += axis->start * stride;
    stride *= the_slab->axes[a].step;
  }
  out->rank += the_slab->axis_count;
}

view claim_view(const claim *owner, const chunk_iterator *chunk, char *buffer) {
  const plan *the_plan = chunk->plan;
  const field_plan *cut_up = &the_plan->fields[chunk->field];
  const slab *the_slab = &the_plan->slabs[cut_up->slab];
  view out = {.first = buffer, .size = type_size(the_plan->schema->fields[chunk->field].type)};
  /* A chunk's layers are a contiguous run, so one axis covers them. */
  if (cut_up->layer_rank)
    out.axes[out.rank++] =
        (view_axis){chunk->layers, shape_volume(the_slab->rank, the_slab->cell) * out.size, NULL};
  claim_add_axes(&out, owner, the_slab);
  return out;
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
    for (cell_owners *cell = mine->cells[s]; cell < mine->cells[s] + band_cell_count(mine, s);
         cell++)
      for (claim *owner = cell->claims; owner < cell->claims + cell->claim_count; owner++) {
        const peer *now =
            bsearch(&before[owner->peer], mine->peers, mine->peer_count, sizeof(peer), by_turn);
        owner->peer = (int)(now - mine->peers);
      }
  free(before);
}

void band_free(band *mine) {
  for (int s = 0; mine->plan && s < mine->plan->slab_count; s++) {
    for (int64_t n = 0; n < band_cell_count(mine, s); n++) {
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
