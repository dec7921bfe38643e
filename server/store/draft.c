#include "server/store/draft.h"

#include <libdeflate.h>
#include <stdlib.h>

static const format *const written_format = &netcdf4_format;

static int64_t data_end(const draft *file) {
  return file->outline.regions[file->plan->writer_count];
}

char *draft_name(const schema *state) {
  return text_format("%s%s", state->name, written_format->suffix);
}

int draft_create(draft *file, outline *kept, failure *why) {
  TRY(written_format->outline(kept, file->plan, &file->attributes, why));
  /* The state's next write may change its outline before this one is sealed. */
  outline_copy(&file->outline, kept, file->plan->writer_count);
  disk_file disk;
  TRY(disk_open(&disk, file->path, DISK_CREATE, why));
  int code = disk_reserve(&disk, data_end(file), why);
  disk_close(&disk);
  return code;
}

static int write_metadata(const draft *file, const metadata *around, failure *why) {
  disk_file disk;
  TRY(disk_open(&disk, file->path, DISK_WRITE, why));
  int code = disk_write(&disk, around->head.bytes, (int64_t)around->head.size, 0, why);
  if (!code)
    code = disk_write(&disk, around->tail.bytes, (int64_t)around->tail.size, data_end(file), why);
  if (!code) code = disk_sync_and_close(&disk, why);
  disk_close(&disk);
  return code;
}

static listed_file describe(const draft *file, const metadata *around, const uint32_t *crcs) {
  const schema *state = file->plan->schema;
  uint32_t crc = libdeflate_crc32(0, around->head.bytes, around->head.size);
  if (around->tail.size) crc = libdeflate_crc32(crc, around->tail.bytes, around->tail.size);
  listed_file listed = {.state = text_copy(state->name),
                        .name = draft_name(state),
                        .size = data_end(file) + (int64_t)around->tail.size,
                        .data_start = (int64_t)around->head.size,
                        .data_end = data_end(file),
                        .metadata_crc = crc};
  listed_file_set_fields(&listed, state, crcs);
  return listed;
}

int draft_seal(draft *file, const uint32_t *crcs, listed_file *listed, failure *why) {
  metadata around = {0};
  int code =
      written_format->complete(&file->outline, file->plan, &file->attributes, crcs, &around, why);
  if (!code) code = write_metadata(file, &around, why);
  if (!code) *listed = describe(file, &around, crcs);
  blob_free(&around.head);
  blob_free(&around.tail);
  return code;
}

void draft_free(draft *file) {
  attributes_free(&file->attributes);
  outline_free(&file->outline);
  free(file->path);
}
