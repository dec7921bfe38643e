/* Tiles that several ranks or blocks hold. One copy is sent, so the others must be checked against
 * it. */
#include "client/client.h"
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
  /* No writer hears of these. A rank's first block stands against the root's, and its other blocks
   * against its first. */
  int64_t first = is_root(state->io) ? 1 - state->io->net.compute.count : 1;
  for (int s = 0; s < state->plan.slab_count; s++)
    for (int b = 0; state->plan.slabs[s].everywhere && b < state->block_count; b++)
      add_replica(state, s, b, b ? 1 : first - (state->block_count - 1));
}

/* Steps through a replica's pieces of one field. */
static bool next_piece(const model_state *state, const replica *copy, int f, int64_t *n,
                       view *out) {
  if (*n == copy->parts.count * state->plan.fields[f].layer_group_count) return false;
  *out = piece_view(state, f, *n / copy->parts.count, &copy->parts.items[*n % copy->parts.count]);
  ++*n;
  return true;
}

static uint64_t fingerprint(const model_state *state, const replica *copy, int f, blob *scratch) {
  uint32_t crc = 0;
  view values;
  for (int64_t n = 0; next_piece(state, copy, f, &n, &values);) {
    scratch->size = 0;
    view_copy(&values, OUT_OF_VIEW, blob_extend(scratch, view_bytes(&values)), NULL);
    crc = libdeflate_crc32(crc, scratch->bytes, scratch->size);
  }
  return hash_mix(hash_mix(hash_mix(copy->tile, state->number), f), crc);
}

/* Adds each field's term to sums[f * stride]. */
static void add_terms(const model_state *state, uint64_t *sums, size_t stride) {
  blob scratch = {0};
  for (const replica *copy = state->replicas; copy < state->replicas + state->replica_count;
       copy++) {
    const slab *layer = &state->plan.slabs[copy->slab];
    for (int n = 0; copy->weight && n < layer->field_count; n++)
      sums[layer->fields[n] * stride] +=
          (uint64_t)copy->weight * fingerprint(state, copy, layer->fields[n], &scratch);
  }
  blob_free(&scratch);
}

uint64_t replicas_balance(const model_state *state) {
  uint64_t sum = 0;
  add_terms(state, &sum, 0);
  return sum;
}

typedef struct {
  uint64_t tile, fingerprint;
  int64_t rank;
} witness;

static int by_tile(const void *a, const void *b) {
  const witness *x = a, *y = b;
  if (x->tile != y->tile) return x->tile < y->tile ? -1 : 1;
  return (x->rank > y->rank) - (x->rank < y->rank);
}

static void name_ranks(model_state *state, int f, blob *gathered) {
  witness *all = (witness *)(void *)gathered->bytes;
  size_t count = gathered->size / sizeof *all, n = 1;
  qsort(all, count, sizeof *all, by_tile);
  while (n + 1 < count &&
         (all[n].tile != all[n - 1].tile || all[n].fingerprint == all[n - 1].fingerprint))
    n++;
  failure_set(&state->io->why, CAIRN_ERR_LAYOUT,
              "state \"%s\": field \"%s\" differs between rank %d and rank %d, which describe the "
              "same tile of it; make the values equal, or give each rank its own indices",
              state->schema.name, state->schema.fields[f].name, (int)all[n - 1].rank,
              (int)all[n].rank);
}

static int blame_field(model_state *state, int f) {
  ballot mine = {0};
  blob scratch = {0};
  for (const replica *copy = state->replicas; copy < state->replicas + state->replica_count;
       copy++) {
    if (copy->slab != state->plan.fields[f].slab) continue;
    witness own = {copy->tile, fingerprint(state, copy, f, &scratch), state->io->net.rank};
    PUT(&mine.gathered, own);
  }
  if (!call_agree(state->io, &mine) && is_root(state->io)) name_ranks(state, f, &mine.gathered);
  blob_free(&scratch);
  blob_free(&mine.gathered);
  blob_free(&mine.payload);
  return call_agree(state->io, NULL);
}

int replicas_blame(cairn_io *io, model_state **states, int count) {
  for (int n = 0; n < count && !io->why.code; n++) {
    int fields = states[n]->schema.field_count;
    ballot mine = {.sums = NEW(uint64_t, fields), .sum_count = fields};
    add_terms(states[n], mine.sums, 1);
    call_agree(io, &mine);
    for (int f = 0; f < fields && !io->why.code; f++)
      if (mine.sums[f]) blame_field(states[n], f);
    blob_free(&mine.payload);
    free(mine.sums);
  }
  return io->why.code;
}

/* The root fills a parcel and sends it; the others take the same pieces out, in the same order. */
typedef struct {
  ballot vote;
  int64_t bytes;
} parcel;

static int spread_piece(model_state *state, const replica *first, int f, int64_t n, parcel *batch) {
  cairn_io *io = state->io;
  view values;
  next_piece(state, first, f, &(int64_t){n}, &values);
  int64_t size = view_bytes(&values);
  char *bytes;
  if (is_root(io)) {
    view_copy(&values, OUT_OF_VIEW, bytes = blob_extend(&batch->vote.payload, size), NULL);
  } else {
    if (!batch->bytes) TRY(call_agree(io, &batch->vote));
    bytes = blob_take(&batch->vote.payload, size);
  }
  for (int b = is_root(io); b < state->block_count; b++) {
    next_piece(state, first + b, f, &(int64_t){n}, &values);
    view_copy(&values, INTO_VIEW, bytes, NULL);
  }
  batch->bytes += size;
  return CAIRN_OK;
}

static int close_parcel(cairn_io *io, parcel *batch) {
  if (is_root(io) && batch->bytes) call_agree(io, &batch->vote);
  blob_free(&batch->vote.payload);
  batch->bytes = 0;
  return io->why.code;
}

static int spread_field(model_state *state, const replica *first, int f, parcel *batch) {
  for (int64_t n = 0; n < first->parts.count * state->plan.fields[f].layer_group_count; n++) {
    TRY(spread_piece(state, first, f, n, batch));
    if (batch->bytes >= BATCH_BYTES) TRY(close_parcel(state->io, batch));
  }
  return CAIRN_OK;
}

int replicas_spread(model_state *state) {
  parcel batch = {0};
  int code = CAIRN_OK;
  for (const replica *copy = state->replicas; copy < state->replicas + state->replica_count;
       copy++) {
    const slab *layer = &state->plan.slabs[copy->slab];
    for (int n = 0; !code && layer->everywhere && !copy->block && n < layer->field_count; n++)
      if (state->was_read[layer->fields[n]])
        code = spread_field(state, copy, layer->fields[n], &batch);
  }
  return close_parcel(state->io, &batch);
}
