#include "client/replicas.h"

#include "client/instance.h"
#include "common/checksum.h"

#include <libdeflate.h>
#include <stdlib.h>

static void add_replica(model_state *state, int s, int block, int64_t weight) {
  replica *added = APPEND(state->replicas, state->replica_count);
  const selection *owned = state->blocks[block]->selections;
  *added = (replica){s, block, tile_identity(&state->plan.slabs[s], owned), weight, {0}};
  tile_cut(&state->plan, s, owned, block, &added->parts);
}

void replicas_find(model_state *state) {
  int *seen_in = NEW(int, state->block_count); /* one more than the last slab that it was */
  for (const part *mine = state->parts.items; mine < state->parts.items + state->parts.count;
       mine++) {
    if (!mine->weight || seen_in[mine->block] == mine->slab + 1) continue;
    seen_in[mine->block] = mine->slab + 1;
    add_replica(state, mine->slab, mine->block, mine->weight);
  }
  free(seen_in);
  /* No writer hears of the fields that every rank holds whole. The weights compare each rank's
   * first block with the root's, and its other blocks with its first. */
  int64_t first = is_root(state->io) ? 1 - state->io->net.compute.count : 1;
  for (int s = 0; s < state->plan.slab_count; s++)
    for (int b = 0; state->plan.slabs[s].everywhere && b < state->block_count; b++)
      add_replica(state, s, b, b ? 1 : first - (state->block_count - 1));
}

static int64_t count_segments(const model_state *state, const replica *copy, int f) {
  return copy->parts.count * state->plan.fields[f].layer_group_count;
}

static segment segment_of(const replica *copy, int f, int64_t n) {
  return (segment){f, n / copy->parts.count, &copy->parts.items[n % copy->parts.count]};
}

static uint64_t checksum(const model_state *state, const replica *copy, int f, blob *scratch) {
  uint32_t crc = 0;
  for (int64_t n = 0; n < count_segments(state, copy, f); n++) {
    segment next = segment_of(copy, f, n);
    scratch->size = 0;
    arrays_pack(state, &next, blob_extend(scratch, segment_bytes(state, &next)), 0);
    crc = libdeflate_crc32(crc, scratch->bytes, scratch->size);
  }
  return hash_mix(hash_mix(hash_mix(copy->tile, state->number), f), crc);
}

/* Adds each field's term to sums[f * stride]. */
static void add_terms(const model_state *state, uint64_t *sums, size_t stride) {
  blob scratch = {0};
  for (const replica *copy = state->replicas; copy < state->replicas + state->replica_count;
       copy++) {
    const slab *the_slab = &state->plan.slabs[copy->slab];
    for (int n = 0; copy->weight && n < the_slab->field_count; n++)
      sums[the_slab->fields[n] * stride] +=
          (uint64_t)copy->weight * checksum(state, copy, the_slab->fields[n], &scratch);
  }
  blob_free(&scratch);
}

uint64_t replicas_balance(const model_state *state) {
  uint64_t sum = 0;
  add_terms(state, &sum, 0);
  return sum;
}

typedef struct {
  uint64_t tile, checksum;
  int64_t rank;
} tile_checksum;

static int by_tile(const void *a, const void *b) {
  const tile_checksum *x = a, *y = b;
  if (x->tile != y->tile) return x->tile < y->tile ? -1 : 1;
  return (x->rank > y->rank) - (x->rank < y->rank);
}

static void name_ranks(model_state *state, int f, blob *gathered) {
  tile_checksum *all = (tile_checksum *)(void *)gathered->bytes;
  size_t count = gathered->size / sizeof *all, n = 1;
  qsort(all, count, sizeof *all, by_tile);
  while (n + 1 < count &&
         (all[n].tile != all[n - 1].tile || all[n].checksum == all[n - 1].checksum))
    n++;
  failure_set(&state->io->errors.call, CAIRN_ERR_LAYOUT,
              "state \"%s\": field \"%s\" differs between rank %d and rank %d, which describe the "
              "same tile of it; make the values equal, or give each rank its own indices",
              state->schema.name, state->schema.fields[f].name, (int)all[n - 1].rank,
              (int)all[n].rank);
}

static int blame_field(model_state *state, int f) {
  contribution mine = {0};
  blob scratch = {0};
  for (const replica *copy = state->replicas; copy < state->replicas + state->replica_count;
       copy++) {
    if (copy->slab != state->plan.fields[f].slab) continue;
    tile_checksum own = {copy->tile, checksum(state, copy, f, &scratch), state->io->net.rank};
    PUT(&mine.gathered, own);
  }
  if (!call_agree(state->io, &mine) && is_root(state->io)) name_ranks(state, f, &mine.gathered);
  blob_free(&scratch);
  blob_free(&mine.gathered);
  return call_agree(state->io, NULL);
}

int replicas_blame(cairn_io *io, model_state **states, int count) {
  for (int n = 0; n < count && !io->errors.call.code; n++) {
    int fields = states[n]->schema.field_count;
    contribution mine = {.sums = NEW(uint64_t, fields), .sum_count = fields};
    add_terms(states[n], mine.sums, 1);
    call_agree(io, &mine);
    for (int f = 0; f < fields && !io->errors.call.code; f++)
      if (mine.sums[f]) blame_field(states[n], f);
    free(mine.sums);
  }
  return io->errors.call.code;
}

/* The root fills a batch and broadcasts it. The others take the same segments out, in the same
 * order. */
typedef struct {
  blob values;
  int64_t bytes; /* put in or taken out so far */
} broadcast_batch;

static int spread_segment(model_state *state, const replica *first, int f, int64_t n,
                          broadcast_batch *batch) {
  cairn_io *io = state->io;
  segment next = segment_of(first, f, n);
  int64_t size = segment_bytes(state, &next);
  char *bytes;
  if (is_root(io)) {
    bytes = blob_extend(&batch->values, size);
    arrays_pack(state, &next, bytes, 0);
  } else {
    if (!batch->bytes) TRY(call_broadcast(io, &batch->values));
    bytes = blob_take(&batch->values, size);
  }
  for (int b = is_root(io); b < state->block_count; b++) {
    next = segment_of(first + b, f, n);
    arrays_unpack(state, &next, bytes, 0);
  }
  batch->bytes += size;
  return CAIRN_OK;
}

static int close_batch(cairn_io *io, broadcast_batch *batch) {
  if (is_root(io) && batch->bytes) call_broadcast(io, &batch->values);
  blob_free(&batch->values);
  batch->bytes = 0;
  return io->errors.call.code;
}

static int spread_field(model_state *state, const replica *first, int f, broadcast_batch *batch) {
  for (int64_t n = 0; n < count_segments(state, first, f); n++) {
    TRY(spread_segment(state, first, f, n, batch));
    if (batch->bytes >= BATCH_BYTES) TRY(close_batch(state->io, batch));
  }
  return CAIRN_OK;
}

int replicas_spread(model_state *state) {
  broadcast_batch batch = {0};
  int code = CAIRN_OK;
  for (const replica *copy = state->replicas; copy < state->replicas + state->replica_count;
       copy++) {
    const slab *the_slab = &state->plan.slabs[copy->slab];
    for (int n = 0; !code && the_slab->everywhere && !copy->block && n < the_slab->field_count; n++)
      if (state->was_read[the_slab->fields[n]])
        code = spread_field(state, copy, the_slab->fields[n], &batch);
  }
  return close_batch(state->io, &batch);
}
