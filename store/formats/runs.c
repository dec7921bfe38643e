/* Writes chunks into a contiguous format, where each is one or more runs of bytes at any offset.
 *
 * The whole pages of a run are written directly. Its two ends share their pages with other runs,
 * and are held back, because such a write makes all the others wait for it. */
#include "store/formats/runs.h"

#include "common/values.h"

#include <string.h>

enum { EDGE_LIMIT = 2 << 20 };

/* Gathers adjacent runs, in a buffer that is aligned as the file is. */
typedef struct {
  sink *file;
  const pages *buffer;
  int64_t from, to; /* offsets in the file */
} run_buffer;

static char *place_of(const run_buffer *out, int64_t offset) {
  return out->buffer->bytes + out->from % file_alignment() + offset - out->from;
}

int runs_write_edges(sink *file, failure *why) {
  pthread_mutex_lock(&file->lock);
  blob edges = blob_move(&file->edges);
  pthread_mutex_unlock(&file->lock);
  int code = CAIRN_OK;
  while (!code && !blob_ended(&edges)) {
    int64_t offset = blob_get_int(&edges), size = blob_get_int(&edges);
    code = disk_write(&file->disk, blob_take(&edges, size), size, offset, why);
  }
  blob_free(&edges);
  return code;
}

static int hold_back(const run_buffer *out, int64_t from, int64_t to, failure *why) {
  sink *file = out->file;
  if (from == to) return CAIRN_OK;
  pthread_mutex_lock(&file->lock);
  blob_put_int(&file->edges, from);
  blob_put_int(&file->edges, to - from);
  blob_put(&file->edges, place_of(out, from), to - from);
  bool full = file->edges.size > EDGE_LIMIT;
  pthread_mutex_unlock(&file->lock);
  return full ? runs_write_edges(file, why) : CAIRN_OK;
}

static int flush(const run_buffer *out, failure *why) {
  int64_t first = round_up(out->from, file_alignment()),
          last = out->to - out->to % file_alignment();
  if (first >= last) return hold_back(out, out->from, out->to, why);
  TRY(disk_write(&out->file->disk, place_of(out, first), last - first, first, why));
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

static int append_chunk(run_buffer *out, const chunk_iterator *chunk, const char *values,
                        failure *why) {
  const schema *state = chunk->plan->schema;
  return append_box(out, &out->file->placements[chunk->field], &chunk->box,
                    chunk->plan->fields[chunk->field].chunk,
                    type_size(state->fields[chunk->field].type), format_of(state)->big_endian,
                    values, why);
}

int runs_put(sink *file, const pages *buffer, const placement *place, const box *part, int size,
             bool swap, const char *values, failure *why) {
  run_buffer out = {.file = file, .buffer = buffer};
  TRY(append_box(&out, place, part, part->count, size, swap, values, why));
  return flush(&out, why);
}

int runs_write_batch(sink *file, write_batch *batch, failure *why) {
  TRY(pages_map(&batch->space->scratch, WORKSPACE_BYTES, why));
  run_buffer out = {.file = file, .buffer = &batch->space->scratch};
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk))
    if (file->placements[chunk.field].begin >= 0)
      TRY(append_chunk(&out, &chunk, batch->values + chunk.offset - chunk.batch_offset, why));
  return flush(&out, why);
}
