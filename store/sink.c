#include "store/sink.h"

#include "common/values.h"
#include "common/view.h"
#include "store/formats/filters.h"
#include "store/formats/runs.h"
#include "store/formats/split.h"

#include <stdlib.h>
#include <string.h>

bool sink_stages(const schema *state) {
  return state->storage.compression || format_of(state)->collective;
}

void sink_get(blob *message, sink *out, const plan *cuts, int writer) {
  const schema *state = cuts->schema;
  const char *path = blob_get_text(message);
  *out = (sink){.plan = cuts, .piece = state->storage.split ? writer : 0};
  out->path =
      state->storage.split ? split_piece_path(path, writer, format_of(state)) : text_copy(path);
  pthread_mutex_init(&out->lock, NULL);
  if (format_of(state)->contiguous) {
    size_t size = state->field_count * sizeof(placement);
    out->placements = duplicate(blob_take(message, size), size);
  } else {
    blob_take(message, writer * sizeof(int64_t));
    out->region = blob_get_int(message);
    blob_take(message, (cuts->writer_count - writer - 1) * sizeof(int64_t));
    stripes_start(&out->stripes, blob_get_int(message));
  }
}

void sink_free(sink *file) {
  if (!file->plan) return;
  pthread_mutex_destroy(&file->lock);
  blob_free(&file->edges);
  stripes_free(&file->stripes);
  free(file->placements);
  free(file->path);
}

static void note_placed(const sink *file, write_batch *batch, const chunk_iterator *chunk,
                        location where) {
  placed_chunk placed = {.field = chunk->field, .where = where};
  memcpy(placed.start, chunk->box.start, sizeof placed.start);
  placed.where.piece = file->piece;
  PUT(&batch->placed, placed);
}

static int64_t pad(const sink *file, char *bytes, int64_t size) {
  int64_t padded = round_up(size, file->plan->alignment);
  memset(bytes + size, 0, padded - size);
  return padded;
}

static int write_in_place(sink *file, write_batch *batch, failure *why) {
  int64_t end = 0;
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk))
    end = chunk.offset - chunk.batch_offset + chunk.bytes;
  return stripes_write(&file->stripes, &file->disk, batch->values, pad(file, batch->values, end),
                       file->region + batch->first.offset, why);
}

static int stage_compressed(sink *file, write_batch *batch, failure *why) {
  const schema *state = file->plan->schema;
  TRY(pages_map(&batch->space->scratch, WORKSPACE_BYTES, why));
  compressor *tables = compressor_new(state->storage.compression);
  int64_t end = 0;
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk)) {
    const char *values = batch->values + chunk.offset - chunk.batch_offset;
    location where = {.address = end, .filters = SHUFFLED | DEFLATED};
    if (chunk.box.rank)
      where.size =
          compress_chunk(tables, values, chunk.bytes, type_size(state->fields[chunk.field].type),
                         batch->space->scratch.bytes, batch->staged + end);
    if (!where.size) {
      where = (location){.address = end, .size = chunk.bytes};
      memcpy(batch->staged + end, values, chunk.bytes);
    }
    note_placed(file, batch, &chunk, where);
    end += where.size;
  }
  compressor_free(tables);
  batch->staged_bytes = pad(file, batch->staged, end);
  return CAIRN_OK;
}

/* Each chunk keeps its place, but loses its padding. */
static void stage_dense(write_batch *batch) {
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk)) {
    int64_t at = chunk.offset - chunk.batch_offset, strides[MAX_DIMS];
    view values = {.first = batch->values + at,
                   .size = type_size(chunk.plan->schema->fields[chunk.field].type),
                   .rank = chunk.box.rank};
    shape_strides(values.rank, chunk.plan->fields[chunk.field].chunk, values.size, strides);
    for (int d = 0; d < values.rank; d++)
      values.axes[d] = (view_axis){chunk.box.count[d], strides[d], NULL};
    view_copy(&values, OUT_OF_VIEW, batch->staged + at, NULL);
  }
}

int sink_deliver(sink *file, write_batch *batch, failure *why) {
  const schema *state = file->plan->schema;
  if (format_of(state)->collective) {
    stage_dense(batch);
    return CAIRN_OK;
  }
  if (format_of(state)->contiguous) return runs_deliver(file, batch, why);
  return state->storage.compression ? stage_compressed(file, batch, why)
                                    : write_in_place(file, batch, why);
}

int sink_close(sink *file, failure *why) {
  int code = runs_write_edges(file, why);
  if (!code) code = stripes_flush(&file->stripes, &file->disk, why);
  if (!code) code = disk_sync_and_close(&file->disk, why);
  disk_close(&file->disk);
  return code;
}
