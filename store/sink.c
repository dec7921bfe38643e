#include "store/sink.h"

#include "common/values.h"
#include "common/view.h"
#include "store/formats/filters.h"
#include "store/formats/runs.h"
#include "store/formats/split.h"

#include <stdlib.h>
#include <string.h>

bool sink_stages(const format *kind, const schema *state) {
  return state->storage.compression || kind->stages;
}

void write_target_put(blob *message, const write_target *target) {
  blob_put_text(message, target->path);
  PUT(message, target->stripe);
  blob_put_array(message, target->regions, target->region_count, sizeof(int64_t));
  blob_put_array(message, target->placements, target->placement_count, sizeof(placement));
}

write_target write_target_get(blob *message) {
  write_target target = {.path = blob_get_text(message)};
  GET(message, target.stripe);
  target.regions = blob_get_array(message, &target.region_count, sizeof(int64_t));
  target.placements = blob_get_array(message, &target.placement_count, sizeof(placement));
  return target;
}

void sink_start(sink *out, const format *kind, const plan *cuts, const write_target *target,
                int writer) {
  bool split = cuts->schema->storage.split;
  *out = (sink){
      .format = kind,
      .plan = cuts,
      .path = split ? split_piece_path(target->path, writer, kind) : text_copy(target->path),
      .piece = split ? writer : 0,
      .region = target->regions[writer],
      .placements = duplicate(target->placements, target->placement_count * sizeof(placement))};
  pthread_mutex_init(&out->lock, NULL);
  stripes_start(&out->stripes, target->stripe);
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

int sink_write_chunks(sink *file, write_batch *batch, failure *why) {
  return file->plan->schema->storage.compression ? stage_compressed(file, batch, why)
                                                 : write_in_place(file, batch, why);
}

int sink_write_staged(sink *file, write_batch *batch, int64_t offset, failure *why) {
  placed_chunk *chunks = (placed_chunk *)(void *)batch->placed.bytes;
  for (int c = 0; c < batch->chunk_count; c++) chunks[c].where.address += file->region + offset;
  return disk_write(&file->disk, batch->staged, batch->staged_bytes, file->region + offset, why);
}

int sink_reserve(const sink *file, int64_t offset, int64_t bytes, failure *why) {
  return disk_reserve(&file->disk, file->region + offset, bytes, why);
}

int sink_open(sink *file, failure *why) {
  return disk_open(&file->disk, file->path, DISK_WRITE, why);
}

int sink_close(sink *file, failure *why) {
  if (!file->disk.open) return CAIRN_OK;
  int code = runs_write_edges(file, why);
  if (!code) code = stripes_flush(&file->stripes, &file->disk, why);
  if (!code) code = disk_sync_and_close(&file->disk, why);
  disk_close(&file->disk);
  return code;
}
