/* Cuts every rank's tiles and goes through every writer's chunks, as a job would, and counts. */
#include "common/band.h"
#include "common/values.h"
#include "server/budget.h"
#include "server/formats.h"
#include "server/window_ring.h"
#include "store/formats/stripes.h"
#include "tools/planning/plan.h"

#include <stdlib.h>

/* The ranks that send parts of one cell. */
typedef struct {
  int *ranks, count;
  int64_t listed; /* indices that its writer must keep */
  int64_t window; /* the last that it was met in */
} senders;

typedef struct {
  const model *job;
  const plan *plan;
  senders **cells;                /* by slab, then cell */
  int64_t window;                 /* counted over all writers, from 1 */
  int64_t *last_window, *writers; /* by rank: when it last sent, and to how many writers */
} send_counts;

/* Returns the size of the rank's snapshot. `depths` has the bytes of one element, by slab. */
static int64_t add_rank(send_counts *all, int rank, const int64_t *depths, selection *block) {
  parts cut = {0};
  model_block(all->job, rank, block);
  for (int s = 0; s < all->plan->slab_count; s++)
    if (model_sends(all->job, &all->plan->slabs[s], rank)) tile_cut(all->plan, s, block, 0, &cut);
  int64_t bytes = 0;
  for (const part *one = cut.items; one < cut.items + cut.count; one++) {
    const slab *the_slab = &all->plan->slabs[one->slab];
    senders *cell = &all->cells[one->slab][one->cell];
    *APPEND(cell->ranks, cell->count) = rank;
    for (int a = 0; a < the_slab->axis_count; a++)
      if (block[the_slab->axes[a].dim].global) cell->listed += one->count[a];
    bytes += one->elements * depths[one->slab];
  }
  for (int d = 0; d < all->job->schema.dim_count; d++) selection_free(&block[d]);
  free(cut.items);
  return bytes;
}

static int64_t add_ranks(send_counts *all) {
  const schema *state = all->plan->schema;
  int64_t *depths = NEW(int64_t, all->plan->slab_count), largest = 0;
  for (int f = 0; f < state->field_count; f++)
    depths[all->plan->fields[f].slab] +=
        shape_volume(all->plan->fields[f].layer_rank, state->fields[f].shape) *
        type_size(state->fields[f].type);
  selection *block = NEW(selection, state->dim_count);
  for (int rank = 0; rank < model_ranks(all->job); rank++) {
    int64_t bytes = add_rank(all, rank, depths, block);
    largest = MAX(largest, bytes);
  }
  free(block);
  free(depths);
  return largest;
}

/* One writer, part of the way through its chunks. */
typedef struct {
  writer_load load;
  int64_t first_window;
  write_counts writes;
  int64_t batches[WINDOW_COUNT], extents[WINDOW_COUNT]; /* the most that each buffer holds */
} load_counter;

static void count_cell(send_counts *all, load_counter *so_far, senders *cell) {
  if (cell->window == all->window) return;
  if (cell->window < so_far->first_window)
    so_far->load.memory += cell->count * sizeof(claim) + cell->listed * sizeof(int32_t);
  cell->window = all->window;
  for (const int *rank = cell->ranks; rank < cell->ranks + cell->count; rank++) {
    bool is_new = all->last_window[*rank] < so_far->first_window;
    so_far->load.peers += is_new;
    all->writers[*rank] += is_new;
    so_far->load.messages += all->last_window[*rank] != all->window;
    all->last_window[*rank] = all->window;
  }
}

static int64_t buffer_bytes(const send_counts *all, const load_counter *whole) {
  const schema *state = all->plan->schema;
  int64_t windows = 0, batches = 0, threads = server_disk_threads(all->job->writer_memory);
  for (int n = 0; n < WINDOW_COUNT; n++) {
    windows += whole->extents[n];
    batches += whole->batches[n];
  }
  bool two = state->storage.compression || format_of(state)->data->uses_scratch;
  int64_t each = (1 + two) * WORKSPACE_BYTES + whole->writes.unit;
  return (1 + sink_stages(writer_format(state), state)) * windows + MIN(threads, batches) * each;
}

static writer_load count_writer(send_counts *all, int writer) {
  const schema *state = all->plan->schema;
  const format_data *data = format_of(state)->data;
  load_counter so_far = {.first_window = all->window + 1,
                         .writes.unit = stripe_write_bytes(data->choose_stripe(all->plan, 0))};
  chunk_iterator chunk = chunk_iterator_start(all->plan, writer, NULL);
  int64_t batches = 0; /* of this window */
  for (chunk_iterator_next(&chunk); !chunk_iterator_ended(&chunk);) {
    chunk_iterator first = chunk;
    batches = first.offset == first.window_offset ? 1 : batches + 1;
    all->window = so_far.first_window + first.window;
    int count = 0;
    for (; !chunk_iterator_ended(&chunk) && chunk.batch == first.batch;
         chunk_iterator_next(&chunk), count++) {
      count_cell(all, &so_far, &all->cells[all->plan->fields[chunk.field].slab][chunk.cell]);
      so_far.load.bytes += shape_volume(chunk.box.rank, chunk.box.count) *
                           type_size(state->fields[chunk.field].type);
    }
    data->count_writes(first, count, chunk.offset - first.offset, &so_far.writes);
    int64_t slot = first.window % WINDOW_COUNT;
    so_far.extents[slot] = MAX(so_far.extents[slot], chunk.offset - first.window_offset);
    so_far.batches[slot] = MAX(so_far.batches[slot], batches);
  }
  write_counts_add(&so_far.writes, 1, so_far.writes.held);
  so_far.load.writes = so_far.writes.count;
  so_far.load.written = so_far.writes.bytes;
  so_far.load.smallest_write = so_far.writes.smallest;
  so_far.load.largest_write = so_far.writes.largest;
  so_far.load.memory += buffer_bytes(all, &so_far);
  return so_far.load;
}

workload workload_count(const model *job, const plan *the_plan) {
  send_counts all = {.job = job,
                     .plan = the_plan,
                     .cells = NEW(senders *, the_plan->slab_count),
                     .last_window = NEW(int64_t, model_ranks(job)),
                     .writers = NEW(int64_t, model_ranks(job))};
  for (int s = 0; s < the_plan->slab_count; s++)
    all.cells[s] = NEW(senders, the_plan->slabs[s].cell_count);
  workload out = {.writers = NEW(writer_load, the_plan->writer_count),
                  .largest_snapshot = add_ranks(&all)};
  for (int w = 0; w < the_plan->writer_count; w++) out.writers[w] = count_writer(&all, w);
  for (int rank = 0; rank < model_ranks(job); rank++)
    out.most_writers = MAX(out.most_writers, all.writers[rank]);
  for (int s = 0; s < the_plan->slab_count; s++) {
    for (int64_t c = 0; c < the_plan->slabs[s].cell_count; c++) free(all.cells[s][c].ranks);
    free(all.cells[s]);
  }
  free(all.cells);
  free(all.last_window);
  free(all.writers);
  return out;
}
