/* The data of the formats that have chunks, netCDF-4 and HDF5. A batch of chunks is one write, and
 * the header later gets the address of each. */
#include "common/values.h"
#include "store/files/box_sink.h"
#include "store/formats/chunk_list.h"
#include "store/formats/hdf5_index.h"
#include "store/sink.h"

#include <string.h>

/* Puts a chunk into the staging buffer at `address`. It is compressed unless `tables` is NULL or it
 * would not shrink. */
static location stage_chunk(compressor *tables, const char *values, int64_t bytes, int size,
                            char *scratch, char *staged, int64_t address) {
  int64_t packed =
      tables ? compress_chunk(tables, values, bytes, size, scratch, staged + address) : 0;
  if (packed) return (location){.address = address, .size = packed, .filters = SHUFFLED | DEFLATED};
  memcpy(staged + address, values, bytes);
  return (location){.address = address, .size = bytes};
}

static int64_t pad(char *bytes, int64_t size, int64_t alignment) {
  int64_t padded = round_up(size, alignment);
  memset(bytes + size, 0, padded - size);
  return padded;
}

/* ---- A state's batches ---- */

static void note_placed(const sink *file, write_batch *batch, const chunk_iterator *chunk,
                        location where) {
  placed_chunk placed = {.field = chunk->field, .where = where};
  memcpy(placed.start, chunk->box.start, sizeof placed.start);
  placed.where.piece = file->piece;
  PUT(&batch->placed, placed);
}

static int write_in_place(sink *file, write_batch *batch, failure *why) {
  int64_t end = 0;
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk))
    end = chunk.offset - chunk.batch_offset + chunk.bytes;
  return stripes_write(&file->stripes, &file->disk, batch->values,
                       pad(batch->values, end, file->plan->alignment),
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
    location where = stage_chunk(chunk.box.rank ? tables : NULL, values, chunk.bytes,
                                 type_size(state->fields[chunk.field].type),
                                 batch->space->scratch.bytes, batch->staged, end);
    note_placed(file, batch, &chunk, where);
    end += where.size;
  }
  compressor_free(tables);
  batch->staged_bytes = pad(batch->staged, end, file->plan->alignment);
  return CAIRN_OK;
}

int chunks_write_batch(sink *file, write_batch *batch, failure *why) {
  return file->plan->schema->storage.compression ? stage_compressed(file, batch, why)
                                                 : write_in_place(file, batch, why);
}

static int flush_stripes(sink *file, failure *why) {
  return stripes_flush(&file->stripes, &file->disk, why);
}

/* This follows stripes_write. */
static void count_writes(chunk_iterator first, int chunk_count, int64_t bytes,
                         write_counts *counts) {
  (void)first, (void)chunk_count;
  int64_t unit = counts->unit, head = counts->held ? MIN(unit - counts->held, bytes) : 0;
  int64_t tail = unit ? (bytes - head) % unit : 0;
  if (head && counts->held + head == unit) write_counts_add(counts, 1, unit);
  write_counts_add(counts, 1, bytes - head - tail);
  if (unit) counts->held = (counts->held + bytes) % unit;
}

static int end_writer(const plan *the_plan, int piece) {
  return the_plan->schema->storage.split ? piece + 1 : the_plan->writer_count;
}

/* Compressed regions are all empty, since the leader gives out space as it is needed. */
static int64_t place_regions(const plan *the_plan, const header_template *from, int64_t stripe,
                             int piece, int64_t *regions) {
  int64_t end = round_up(from->data_start, the_plan->alignment), size = 0;
  for (int w = piece; w < end_writer(the_plan, piece); w++) {
    if (!the_plan->schema->storage.compression && (w == piece || !bands_alike(the_plan, w - 1, w)))
      size = region_bytes(the_plan, w);
    regions[w] = size && stripe ? round_up(end, stripe) : end;
    end = regions[w] + size;
  }
  return end;
}

static chunk_list list_chunks(const plan *the_plan, const int64_t *regions, blob *reports,
                              int piece) {
  if (the_plan->schema->storage.compression) return chunk_list_reported(reports, piece);
  return chunk_list_planned(the_plan, regions, piece, end_writer(the_plan, piece));
}

/* ---- A whole file's boxes ---- */

/* A compressed file's size is not known, so its space is taken as it grows. */
#define RESERVE_STEP (128 * MIB)

static int begin_boxes(box_sink *file, failure *why) {
  size_t size = file->box_count * sizeof(placed_chunk);
  file->chunks.size = 0;
  if (size) memset(blob_extend(&file->chunks, size), 0, size);
  file->data_end = file->template.data_start;
  file->reserved = file->data_end + (file->header->compression ? 0 : file->bytes);
  return in_file(file->path, disk_reserve(&file->disk, 0, file->reserved, why), why);
}

/* Returns the address. */
static int64_t take_space(box_sink *file, pthread_mutex_t *lock, int64_t size) {
  pthread_mutex_lock(lock);
  int64_t address = file->data_end;
  file->data_end += size;
  if (file->data_end > file->reserved && file->bytes > BATCH_BYTES) {
    /* This only lets writes run side by side. If the disk is really full, they will say so. */
    int64_t step = MIN(RESERVE_STEP, file->bytes);
    disk_reserve(&file->disk, file->reserved, step, &(failure){0});
    file->reserved += step;
  }
  pthread_mutex_unlock(lock);
  return address;
}

static int stage_box(box_sink *file, const box_task *work, const char *values, placed_chunk *chunk,
                     failure *why) {
  const datafile_variable *stored = &file->header->variables[work->item->variable];
  int64_t bytes = datafile_box_bytes(stored);
  int size = stored->type.size, level = stored->rank ? file->header->compression : 0;
  if (stored->big_endian) {
    TRY(pages_map(gather_buffer(work), bytes, why));
    values_swap_bytes(gather_buffer(work)->bytes, values, bytes / size, size);
    values = gather_buffer(work)->bytes;
  }
  compressor **tables = &file->compressors[work->thread];
  if (level && !*tables) *tables = compressor_new(level);
  if (level) TRY(pages_map(&work->spaces->scratch, bytes + READ_SLACK, why));
  int64_t address = work->batch_index ? chunk[-1].where.address + chunk[-1].where.size : 0;
  chunk->field = work->item->variable;
  memcpy(chunk->start, work->box.start, sizeof chunk->start);
  chunk->where = stage_chunk(level ? *tables : NULL, values, bytes, size,
                             work->spaces->scratch.bytes, staging_buffer(work)->bytes, address);
  return CAIRN_OK;
}

static int write_box(box_sink *file, const box_task *work, const char *values, failure *why) {
  placed_chunk *last = (placed_chunk *)(void *)file->chunks.bytes + work->sequence;
  TRY(stage_box(file, work, values, last, why));
  if (!work->ends_batch) return CAIRN_OK;
  char *staged = staging_buffer(work)->bytes;
  int64_t size = pad(staged, last->where.address + last->where.size, file_alignment());
  int64_t address = take_space(file, work->lock, size);
  for (int n = 0; n <= work->batch_index; n++) last[-n].where.address += address;
  return in_file(file->path, disk_write(&file->disk, staged, size, address, why), why);
}

const format_data chunked_data = {.compresses = true,
                                  .splits = true,
                                  .choose_stripe = stripe_for,
                                  .place_regions = place_regions,
                                  .list_chunks = list_chunks,
                                  .flush = flush_stripes,
                                  .count_writes = count_writes,
                                  .begin_boxes = begin_boxes,
                                  .write_box = write_box,
                                  .pads_boxes = true};
