#include "client/arrays.h"

#include "client/state.h"
#include "common/values.h"
#include "common/view.h"

#include <string.h>

static view view_of(const model_state *state, const segment *which) {
  int f = which->field;
  const part *of = which->part;
  const field *values = &state->schema.fields[f];
  const selection *block = state->blocks[of->block]->selections;
  const binding *bound = state_binding(state, of->block, f);
  int layer_rank = state->plan.fields[f].layer_rank;
  box layers;
  plan_layer_group(&state->plan, f, which->layer_group, &layers);
  view out = {.first = bound->first, .size = type_size(values->type), .rank = values->axis_count};
  int64_t dense = 1;
  for (int a = out.rank - 1; a >= 0; a--) {
    const selection *owned = &block[values->axes[a]];
    int64_t first = a < layer_rank ? layers.start[a] : of->first[a - layer_rank];
    view_axis *axis = &out.axes[a];
    axis->count = a < layer_rank ? layers.count[a] : of->count[a - layer_rank];
    axis->stride = (bound->strided ? bound->strides[a] : dense) * out.size;
    if (owned->local)
      axis->index = owned->local + first;
    else
      out.first += first * axis->stride;
    dense *= owned->count;
  }
  return out;
}

static int64_t view_bytes(const view *values) {
  int64_t bytes = values->size;
  for (int a = 0; a < values->rank; a++) bytes *= values->axes[a].count;
  return bytes;
}

int64_t segment_bytes(const model_state *state, const segment *which) {
  view values = view_of(state, which);
  return view_bytes(&values);
}

int64_t arrays_pack(const model_state *state, const segment *which, char *to, int64_t total) {
  view values = view_of(state, which);
  view_stream(&values, OUT_OF_VIEW, to, total);
  return view_bytes(&values);
}

int64_t arrays_unpack(const model_state *state, const segment *which, char *from, int64_t total) {
  view values = view_of(state, which);
  view_stream(&values, INTO_VIEW, from, total);
  return view_bytes(&values);
}

/* Compilers differ on the bits of .true., and mistake any others. */
static void normalize_logical(const cairn_state *block, const field *values, const binding *bound) {
  int rank = values->axis_count, size = type_size(values->type);
  int64_t shape[MAX_DIMS], index[MAX_DIMS] = {0};
  for (int a = 0; a < rank; a++) shape[a] = block->selections[values->axes[a]].count;
  for (bool more = shape_volume(rank, shape) > 0; more; more = shape_advance(rank, shape, index)) {
    char *element = bound->first;
    int64_t bits = 0;
    for (int a = 0; a < rank; a++) element += index[a] * bound->strides[a] * size;
    memcpy(&bits, element, size);
    if (bits) memcpy(element, &bound->truth, size);
  }
}

void arrays_normalize_logicals(const model_state *state) {
  for (int b = 0; state->found && b < state->block_count; b++)
    for (int f = 0; f < state->was_read_count; f++) {
      const binding *bound = &state->blocks[b]->bindings[f];
      if (state->was_read[f] && bound->truth)
        normalize_logical(state->blocks[b], &state->schema.fields[f], bound);
    }
}
