/* The whole pages of a run are written directly. Its two ends share their pages with other runs,
 * and are held back, because such a write makes all the others wait for it. */
#include "store/formats/runs.h"

#include "common/values.h"
#include "store/files/box_sink.h"
#include "store/formats/chunk_list.h"
#include "store/sink.h"

#include <string.h>

enum { EDGE_LIMIT = 2 << 20 };

/* Gathers adjacent runs, in a buffer that is aligned as the file is. */
typedef struct {
  const disk_file *disk;
  held_edges *edges;
  const pages *buffer;
  int64_t from, to; /* offsets in the file */
} run_buffer;

static char *place_of(const run_buffer *out, int64_t offset) {
  return out->buffer->bytes + out->from % file_alignment() + offset - out->from;
}

int runs_write_edges(held_edges *held, const disk_file *disk, failure *why) {
  pthread_mutex_lock(&held->lock);
  blob edges = blob_move(&held->bytes);
  pthread_mutex_unlock(&held->lock);
  int code = CAIRN_OK;
  while (!code && !blob_ended(&edges)) {
    int64_t offset = blob_get_int(&edges), size = blob_get_int(&edges);
    code = disk_write(disk, blob_take(&edges, size), size, offset, why);
  }
  blob_free(&edges);
  return code;
}

static int hold_back(const run_buffer *out, int64_t from, int64_t to, failure *why) {
  held_edges *held = out->edges;
  if (from == to) return CAIRN_OK;
  pthread_mutex_lock(&held->lock);
  blob_put_int(&held->bytes, from);
  blob_put_int(&held->bytes, to - from);
  blob_put(&held->bytes, place_of(out, from), to - from);
  bool full = held->bytes.size > EDGE_LIMIT;
  pthread_mutex_unlock(&held->lock);
  return full ? runs_write_edges(held, out->disk, why) : CAIRN_OK;
}

static int flush(const run_buffer *out, failure *why) {
  int64_t first = round_up(out->from, file_alignment()),
          last = out->to - out->to % file_alignment();
  if (first >= last) return hold_back(out, out->from, out->to, why);
  TRY(disk_write(out->disk, place_of(out, first), last - first, first, why));
  TRY(hold_back(out, out->from, first, why));
  return hold_back(out, last, out->to, why);
}

/* swap is the size of the values whose bytes are to be reversed, or 0. */
static int append(run_buffer *out, int64_t offset, const void *bytes, int64_t size, int swap,
                  failure *why) {
  if (offset != out->to || place_of(out, offset) - out->buffer->bytes + size > out->buffer->size) {
    TRY(flush(out, why));
    out->from = offset;
  }
  if (swap)
    values_swap_bytes(place_of(out, offset), bytes, size / swap, swap);
  else
    memcpy(place_of(out, offset), bytes, size);
  out->to = offset + size;
  return CAIRN_OK;
}

/* The values lie in an array of the shape `room`. */
static int append_box(run_buffer *out, const placement *place, const box *part, const int64_t *room,
                      int size, bool swapped, const char *values, failure *why) {
  int swap = swapped ? size : 0;
  int64_t held[MAX_DIMS], index[MAX_DIMS] = {0}, run;
  shape_strides(part->rank, room, size, held);
  int outer = box_runs(part, size, place->strides, held, &run);
  int32_t marker = (int32_t)place->records.bytes;
  uint32_t stored = swapped ? __builtin_bswap32(marker) : (uint32_t)marker;
  do {
    int64_t at = place->begin, from = 0, within = 0;
    for (int d = 0; d < part->rank; d++) {
      int64_t step = (part->start[d] + index[d]) * place->strides[d];
      at += step;
      from += index[d] * held[d];
      if (d >= part->rank - place->records.rank) within += step;
    }
    if (marker && !within) TRY(append(out, at - MARKER_BYTES, &stored, MARKER_BYTES, 0, why));
    TRY(append(out, at, values + from, run, swap, why));
    if (marker && within + run == marker) TRY(append(out, at + run, &stored, MARKER_BYTES, 0, why));
  } while (shape_advance(outer, part->count, index));
  return CAIRN_OK;
}

/* ---- A state's batches ---- */

int runs_write_batch(sink *file, write_batch *batch, failure *why) {
  TRY(pages_map(&batch->space->scratch, WORKSPACE_BYTES, why));
  run_buffer out = {.disk = &file->disk, .edges = &file->edges, .buffer = &batch->space->scratch};
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk)) {
    const int f = chunk.field;
    if (file->placements[f].begin < 0) continue;
    TRY(append_box(&out, &file->placements[f], &chunk.box, file->plan->fields[f].chunk,
                   type_size(file->plan->schema->fields[f].type), file->format->big_endian,
                   batch->values + chunk.offset - chunk.batch_offset, why));
  }
  return flush(&out, why);
}

static int flush_edges(sink *file, failure *why) {
  return runs_write_edges(&file->edges, &file->disk, why);
}

static void count_writes(chunk_iterator chunk, int chunk_count, int64_t bytes,
                         write_counts *counts) {
  (void)bytes;
  for (int n = 0; n < chunk_count; n++, chunk_iterator_next(&chunk)) {
    const field *values = &chunk.plan->schema->fields[chunk.field];
    int size = type_size(values->type);
    int64_t strides[MAX_DIMS], run;
    shape_strides(values->rank, values->shape, size, strides);
    box_runs(&chunk.box, size, strides, strides, &run);
    write_counts_add(counts, shape_volume(values->rank, chunk.box.count) * size / run, run);
  }
}

/* The header fixes every offset, so writers have no regions, and nothing is left to index. */
static int64_t no_stripe(const plan *the_plan, int64_t reported) {
  (void)the_plan, (void)reported;
  return 0;
}

static int64_t place_regions(const plan *the_plan, const header_template *from, int64_t stripe,
                             int piece, int64_t *regions) {
  (void)the_plan, (void)stripe, (void)piece, (void)regions;
  return from->data_end;
}

static chunk_list no_chunks(const plan *the_plan, const int64_t *regions, blob *reports,
                            int piece) {
  (void)the_plan, (void)regions, (void)reports, (void)piece;
  return (chunk_list){0};
}

/* ---- A whole file's boxes ---- */

static int begin_boxes(box_sink *file, failure *why) {
  file->data_end = file->template.data_end;
  return in_file(file->path, disk_reserve(&file->disk, 0, file->data_end, why), why);
}

static int write_box(box_sink *file, const box_task *work, const char *values, failure *why) {
  const datafile *header = file->header;
  const int v = work->item->variable;
  run_buffer out = {.disk = &file->disk, .edges = &file->edges, .buffer = staging_buffer(work)};
  int code = append_box(&out, &file->template.placements[v], &work->box, work->box.count,
                        header->variables[v].type.size,
                        header->format->big_endian || header->style.big_endian, values, why);
  return in_file(file->path, code ? code : flush(&out, why), why);
}

const format_data contiguous_data = {.choose_stripe = no_stripe,
                                     .place_regions = place_regions,
                                     .list_chunks = no_chunks,
                                     .flush = flush_edges,
                                     .count_writes = count_writes,
                                     .uses_scratch = true,
                                     .begin_boxes = begin_boxes,
                                     .write_box = write_box};
