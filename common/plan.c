#include "common/plan.h"

#include "common/memory.h"
#include "common/values.h"

#include <stdlib.h>
#include <unistd.h>

/* Of a wide band: a run of about 1 MiB. */
enum { WIDE_ELEMENTS = 128 * 1024 };

/* Cuts a shape into even pieces that are each a contiguous run of at most `limit` elements, and
 * into `shares` or more of them where it can. */
static void cut(int rank, const int64_t *shape, int64_t shares, int64_t limit, int64_t *piece) {
  int64_t total = shape_volume(rank, shape), inner = total;
  for (int d = 0; d < rank; d++) piece[d] = total ? shape[d] : 1;
  for (int d = 0; total && d < rank; d++) {
    inner /= shape[d];
    if (inner > MIN(limit, divide_up(total, shares))) {
      piece[d] = 1;
      continue;
    }
    int64_t rows = MIN(shape[d], divide_up(total / inner, shares));
    piece[d] = divide_up(rows, divide_up(rows, limit / inner));
    return;
  }
}

static void cut_slab(slab *the_slab, const schema *state, const plan_options *options) {
  /* As few writer groups as make the bands wide. They divide the writers, so that none is left out.
   */
  int64_t most = MAX(shape_volume(the_slab->rank, the_slab->shape) / WIDE_ELEMENTS, 1);
  int writers = options->writer_count, writer_groups = 1;
  while (options->wide_bands && the_slab->decomposed &&
         (writers > most * writer_groups || writers % writer_groups))
    writer_groups++;
  while (writer_groups > 1 &&
         (writers / writer_groups < options->least_bands || writers % writer_groups))
    writer_groups--;
  the_slab->writer_group_count = writer_groups;
  the_slab->band_count = writers / writer_groups;
  /* What is not decomposed comes from one rank, so banding it would only make small chunks. */
  cut(the_slab->rank, the_slab->shape, the_slab->decomposed ? the_slab->band_count : 1,
      CHUNK_ELEMENTS, the_slab->cell);
  the_slab->cell_count = grid_count(the_slab->rank, the_slab->shape, the_slab->cell);
  the_slab->cells_per_band = MAX(divide_up(the_slab->cell_count, the_slab->band_count), 1);
  for (int a = 0, d = 0; a < the_slab->axis_count; a++) {
    slab_axis *axis = &the_slab->axes[a];
    int end = d + state->dims[axis->dim].rank;
    axis->step = shape_volume(end - d, the_slab->cell + d);
    while (d < end - 1 && the_slab->cell[d] == 1) d++;
    axis->period = shape_volume(end - d, the_slab->shape + d);
    d = end;
  }
}

/* Gives the field's slab, uncut, and the number of dimensions before it. */
static int find_slab(const schema *state, const field *values, const spread *spreads, slab *out) {
  int first = 0;
  while (first < values->axis_count && spreads[values->axes[first]] != DECOMPOSED) first++;
  *out = (slab){.decomposed = first < values->axis_count};
  if (!out->decomposed) first = 0;
  for (int a = 0; a < first; a++)
    if (spreads[values->axes[a]] == WHOLE_OR_NOTHING)
      out->optional_axes[out->optional_axis_count++] = values->axes[a];
  out->everywhere = true;
  for (int a = first; a < values->axis_count; a++) {
    int d = values->axes[a];
    out->axes[out->axis_count++] = (slab_axis){.dim = d, .length = state->dims[d].length};
    if (spreads[d] != WHOLE_EVERYWHERE) out->everywhere = false;
  }
  for (int d = first; d < values->rank; d++) out->shape[out->rank++] = values->shape[d];
  return first;
}

static char *key_of(const slab *the_slab) {
  int64_t ids[2 * MAX_DIMS];
  int count = 0;
  for (int g = 0; g < the_slab->optional_axis_count; g++)
    ids[count++] = -1 - the_slab->optional_axes[g];
  for (int a = 0; a < the_slab->axis_count; a++) ids[count++] = the_slab->axes[a].dim;
  return text_copy(shape_format(count, ids, " ").text);
}

static void plan_field(plan *the_plan, int f, const spread *spreads, const plan_options *options,
                       names *known) {
  const field *values = &the_plan->schema->fields[f];
  field_plan *out = &the_plan->fields[f];
  slab found;
  out->layer_rank = find_slab(the_plan->schema, values, spreads, &found);
  char *key = key_of(&found);
  out->slab = names_find(known, key);
  if (out->slab < 0) {
    names_add(known, key, out->slab = the_plan->slab_count);
    cut_slab(&found, the_plan->schema, options);
    *APPEND(the_plan->slabs, the_plan->slab_count) = found;
  }
  free(key);

  slab *the_slab = &the_plan->slabs[out->slab];
  *APPEND(the_slab->fields, the_slab->field_count) = f;
  int64_t layer_limit = CHUNK_ELEMENTS / shape_volume(the_slab->rank, the_slab->cell);
  cut(out->layer_rank, values->shape, 1, layer_limit, out->chunk);
  for (int d = 0; d < the_slab->rank; d++) out->chunk[out->layer_rank + d] = the_slab->cell[d];
  out->layer_group_count = grid_count(out->layer_rank, values->shape, out->chunk);
  if (f) out->first_layer_group = out[-1].first_layer_group + out[-1].layer_group_count;
}

/* Storage often works in blocks larger than a page, and writes that share one take turns. The
 * padding is not worth it in a small file, or in one that is meant to be small. */
static int64_t batch_alignment(const schema *state, int writer_count) {
  bool large = schema_bytes(state) / writer_count >= BATCH_BYTES && !state->storage.compression;
  return MAX(file_alignment(), large ? LARGE_ALIGNMENT : 0);
}

void plan_make(plan *out, const schema *state, const spread *spreads, plan_options options) {
  *out = (plan){.schema = state,
                .writer_count = options.writer_count,
                .window_bytes = options.window_bytes,
                .alignment = batch_alignment(state, options.writer_count),
                .fields = NEW(field_plan, state->field_count)};
  names known = {0};
  for (int f = 0; f < state->field_count; f++) plan_field(out, f, spreads, &options, &known);
  names_free(&known);
}

void plan_free(plan *the_plan) {
  for (int s = 0; s < the_plan->slab_count; s++) free(the_plan->slabs[s].fields);
  free(the_plan->slabs);
  free(the_plan->fields);
  *the_plan = (plan){0};
}

int64_t slab_first_cell(const slab *the_slab, int writer) {
  return MIN(writer % the_slab->band_count * the_slab->cells_per_band, the_slab->cell_count);
}

int64_t slab_end_cell(const slab *the_slab, int writer) {
  return MIN(slab_first_cell(the_slab, writer) + the_slab->cells_per_band, the_slab->cell_count);
}

int64_t axis_cell_count(const slab_axis *axis) {
  return axis->length / axis->period * divide_up(axis->period, axis->step);
}

int64_t axis_cell_of(const slab_axis *axis, int64_t index) {
  return index / axis->period * divide_up(axis->period, axis->step) +
         index % axis->period / axis->step;
}

void axis_cell_range(const slab_axis *axis, int64_t cell, int64_t *start, int64_t *end) {
  int64_t steps = divide_up(axis->period, axis->step), origin = cell / steps * axis->period;
  *start = origin + cell % steps * axis->step;
  *end = MIN(*start + axis->step, origin + axis->period);
}

int64_t plan_layer_group(const plan *the_plan, int field, int64_t layer_group, box *chunk) {
  const field_plan *cut_up = &the_plan->fields[field];
  grid_box(cut_up->layer_rank, the_plan->schema->fields[field].shape, cut_up->chunk, layer_group,
           chunk->start, chunk->count);
  return shape_volume(cut_up->layer_rank, chunk->count);
}

int64_t file_alignment(void) { return MAX(sysconf(_SC_PAGESIZE), 4096); }

chunk_iterator chunk_iterator_start(const plan *the_plan, int writer, const bool *wanted) {
  return (chunk_iterator){.plan = the_plan, .writer = writer, .wanted = wanted, .field = -1};
}

static const slab *slab_of(const chunk_iterator *chunk) {
  return &chunk->plan->slabs[chunk->plan->fields[chunk->field].slab];
}

static bool step(chunk_iterator *chunk) {
  const plan *the_plan = chunk->plan;
  if (chunk->field >= 0) {
    const slab *the_slab = slab_of(chunk);
    if (++chunk->cell < slab_end_cell(the_slab, chunk->writer)) return true;
    chunk->cell = slab_first_cell(the_slab, chunk->writer);
    if ((chunk->layer_group += the_slab->writer_group_count) <
        the_plan->fields[chunk->field].layer_group_count)
      return true;
  }
  while (++chunk->field < the_plan->schema->field_count) {
    const slab *the_slab = slab_of(chunk);
    const field_plan *cut_up = &the_plan->fields[chunk->field];
    int writer_group = chunk->writer / the_slab->band_count;
    chunk->layer_group = (writer_group + the_slab->writer_group_count -
                          cut_up->first_layer_group % the_slab->writer_group_count) %
                         the_slab->writer_group_count;
    chunk->cell = slab_first_cell(the_slab, chunk->writer);
    if (chunk->cell < the_slab->cell_count && chunk->layer_group < cut_up->layer_group_count &&
        (!chunk->wanted || chunk->wanted[chunk->field]))
      return true;
  }
  return false;
}

bool chunk_iterator_next(chunk_iterator *chunk) {
  if (chunk_iterator_ended(chunk)) return false;
  int64_t end = chunk->offset + chunk->bytes;
  if (!step(chunk)) {
    chunk->offset = round_up(end, chunk->plan->alignment);
    return false;
  }
  const field *values = &chunk->plan->schema->fields[chunk->field];
  const field_plan *cut_up = &chunk->plan->fields[chunk->field];
  const slab *the_slab = slab_of(chunk);
  chunk->box.rank = values->rank;
  chunk->layers = plan_layer_group(chunk->plan, chunk->field, chunk->layer_group, &chunk->box);
  grid_box(the_slab->rank, the_slab->shape, the_slab->cell, chunk->cell,
           chunk->box.start + cut_up->layer_rank, chunk->box.count + cut_up->layer_rank);
  chunk->bytes = shape_volume(values->rank, cut_up->chunk) * type_size(values->type);
  chunk->offset = round_up(end, WIDEST_TYPE);

  if (end && chunk->offset + chunk->bytes - chunk->batch_offset > BATCH_BYTES) {
    chunk->batch++;
    chunk->batch_offset = chunk->offset = round_up(end, chunk->plan->alignment);
    if (chunk->offset + BATCH_BYTES - chunk->window_offset > chunk->plan->window_bytes) {
      chunk->window++;
      chunk->window_offset = chunk->offset;
    }
  }
  return true;
}

int64_t chunk_part_bytes(const chunk_iterator *chunk, int64_t elements) {
  return elements * chunk->layers * type_size(chunk->plan->schema->fields[chunk->field].type);
}

int64_t region_bytes(const plan *the_plan, int writer) {
  chunk_iterator chunk = chunk_iterator_start(the_plan, writer, NULL);
  while (chunk_iterator_next(&chunk)) {
  }
  return chunk.offset;
}

bool bands_alike(const plan *the_plan, int writer, int other) {
  for (const slab *the_slab = the_plan->slabs; the_slab < the_plan->slabs + the_plan->slab_count;
       the_slab++)
    if (writer / the_slab->band_count != other / the_slab->band_count ||
        slab_end_cell(the_slab, writer) - slab_first_cell(the_slab, writer) !=
            slab_end_cell(the_slab, other) - slab_first_cell(the_slab, other))
      return false;
  return true;
}
