#include "store/sink.h"

#include "store/formats/split.h"

#include <stdlib.h>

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

void sink_start(sink *out, const format *kind, const plan *the_plan, const write_target *target,
                int writer) {
  bool split = the_plan->schema->storage.split;
  *out = (sink){
      .format = kind,
      .plan = the_plan,
      .path = split ? split_piece_path(target->path, writer, kind) : text_copy(target->path),
      .piece = split ? writer : 0,
      .region = target->regions[writer],
      .placements = duplicate(target->placements, target->placement_count * sizeof(placement))};
  pthread_mutex_init(&out->edges.lock, NULL);
  stripes_start(&out->stripes, target->stripe);
}

void sink_free(sink *file) {
  if (!file->plan) return;
  pthread_mutex_destroy(&file->edges.lock);
  blob_free(&file->edges.bytes);
  stripes_free(&file->stripes);
  free(file->placements);
  free(file->path);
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
  int code = file->format->data->flush(file, why);
  if (!code) code = disk_sync_and_close(&file->disk, why);
  disk_close(&file->disk);
  return code;
}
