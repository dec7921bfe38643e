/* Reads one chunk of the plan from a file that may be cut in any other way. */
#include "common/values.h"
#include "common/view.h"
#include "store/formats/binary.h"
#include "store/formats/filters.h"
#include "store/formats/split.h"
#include "store/source.h"

#include <stdlib.h>
#include <string.h>

/* A gap this small is cheaper to read through than to skip. */
enum { CHEAP_GAP = 32 * 1024 };

typedef struct {
  source *file;
  const field *values;
  const stored_field *stored;
  const box *box;
  const int64_t *room; /* the chunk's full shape */
  int size;
  int64_t strides[MAX_DIMS]; /* of the full shape */
  workspace *space;
} box_request;

void source_open(source *file, int64_t memory) {
  file->disks = NEW(disk_file, MAX(file->piece_count, 1));
  file->cache = chunk_cache_new(memory);
  pthread_mutex_init(&file->lock, NULL);
}

static int open_piece(source *file, int piece, const disk_file **out, failure *why) {
  disk_file *disk = &file->disks[piece];
  int code = CAIRN_OK;
  pthread_mutex_lock(&file->lock);
  if (!disk->open) {
    char *found = file->piece_count ? split_find_piece(file->path, piece) : NULL;
    const char *path = found ? found : file->path;
    code = disk_open(disk, path, DISK_READ, why);
    if (!code && file->versions && !file_is_same(&file->versions[piece], &disk->version)) {
      code = refuse_changed_file(why);
      disk_close(disk);
    }
    if (!code) disk_expect_reads(disk, path);
    free(found);
  }
  pthread_mutex_unlock(&file->lock);
  *out = disk;
  return code;
}

task_queue source_queue(const source *file, int field) {
  return file->fields[field].location_count ? DISK_QUEUE : METADATA_QUEUE;
}

/* Where a box within the wanted one lies in the chunk's buffer. */
static view view_of(const box_request *wanted, const box *part) {
  view out = {.first = wanted->space->chunk.bytes, .size = wanted->size, .rank = part->rank};
  for (int d = 0; d < part->rank; d++) {
    out.first += (part->start[d] - wanted->box->start[d]) * wanted->strides[d];
    out.axes[d] = (view_axis){part->count[d], wanted->strides[d], NULL};
  }
  return out;
}

/* A box that lies within one stored chunk. */
typedef struct {
  const location *where;
  const disk_file *disk;
  int64_t within; /* where it starts in that chunk */
  int64_t reach;  /* from its first byte to its last */
} extent;

static int locate(const box_request *wanted, const box *part, extent *out, failure *why) {
  const stored_field *stored = wanted->stored;
  int64_t number = 0;
  *out = (extent){.reach = wanted->size};
  for (int d = 0; d < part->rank; d++) {
    number = number * divide_up(wanted->values->shape[d], stored->chunk[d]) +
             part->start[d] / stored->chunk[d];
    out->within += part->start[d] % stored->chunk[d] * stored->strides[d];
    out->reach += (part->count[d] - 1) * stored->strides[d];
  }
  out->where = &stored->locations[number];
  return open_piece(wanted->file, out->where->piece, &out->disk, why);
}

/* Checks each marker that is next to the box's values, which start at `bytes`. */
static int check_markers(const box_request *wanted, const box *part, const extent *at,
                         const char *bytes, failure *why) {
  const stored_field *stored = wanted->stored;
  int outer = part->rank - stored->records.rank;
  int64_t index[MAX_DIMS] = {0}, first = 0, reach = wanted->size, length = stored->records.bytes;
  for (int d = outer; d < part->rank; d++) {
    first += part->start[d] * stored->strides[d];
    reach += (part->count[d] - 1) * stored->strides[d];
  }
  do {
    int64_t from = 0;
    for (int d = 0; d < outer; d++) from += index[d] * stored->strides[d];
    int64_t number = stored->records.first + (at->within + from) / (length + 2L * MARKER_BYTES);
    if (!first)
      TRY(record_check(bytes + from - MARKER_BYTES, stored->big_endian, length, number, why));
    if (first + reach == length)
      TRY(record_check(bytes + from + reach, stored->big_endian, length, number, why));
  } while (shape_advance(outer, part->count, index));
  return CAIRN_OK;
}

static int read_plain(const box_request *wanted, const box *part, const extent *at, failure *why) {
  int64_t margin = wanted->stored->records.bytes ? MARKER_BYTES : 0;
  char *bytes;
  TRY(disk_read_into(at->disk, &wanted->space->scratch, at->reach + 2 * margin,
                     at->where->address + at->within - margin, &bytes, why));
  view target = view_of(wanted, part);
  view_copy(&target, INTO_VIEW, bytes + margin, wanted->stored->strides);
  return margin ? check_markers(wanted, part, at, bytes + margin, why) : CAIRN_OK;
}

/* A small chunk is inflated in the two halves of the scratch. */
static int read_filtered(const box_request *wanted, const box *part, const extent *at,
                         failure *why) {
  int64_t size = wanted->stored->chunk_bytes, half = wanted->space->scratch.size / 2;
  pages lower = {wanted->space->scratch.bytes, half}, upper = {lower.bytes + half, half};
  bool small = size + READ_SLACK <= half;
  char *bytes;
  TRY(small ? decompress_chunk(at->disk, at->where, size, wanted->size, &lower, &upper, &bytes, why)
            : chunk_cache_get(wanted->file->cache, at->disk, at->where, size, wanted->size, &bytes,
                              why));
  view target = view_of(wanted, part);
  view_copy(&target, INTO_VIEW, bytes + at->within, wanted->stored->strides);
  if (!small) chunk_cache_release(wanted->file->cache, bytes);
  return CAIRN_OK;
}

static int read_part(const box_request *wanted, const box *part, failure *why);

static int read_in_steps(const box_request *wanted, const box *part, int d, int64_t step,
                         int64_t origin, failure *why) {
  box slice = *part;
  for (int64_t end = part->start[d] + part->count[d]; slice.start[d] < end;
       slice.start[d] += slice.count[d]) {
    slice.count[d] = MIN(step - (slice.start[d] - origin) % step, end - slice.start[d]);
    TRY(read_part(wanted, &slice, why));
  }
  return CAIRN_OK;
}

/* Splits a box until each part lies in one stored chunk and is worth reading as one run. */
static int read_part(const box_request *wanted, const box *part, failure *why) {
  const int64_t *chunk = wanted->stored->chunk;
  for (int d = 0; d < part->rank; d++)
    if (part->start[d] % chunk[d] + part->count[d] > chunk[d])
      return read_in_steps(wanted, part, d, chunk[d], 0, why);
  extent at;
  TRY(locate(wanted, part, &at, why));
  if (at.where->filters) return read_filtered(wanted, part, &at, why);
  int64_t useful = shape_volume(part->rank, part->count) * wanted->size;
  for (int d = 0; d < part->rank; d++) {
    if (part->count[d] == 1) continue;
    if (at.reach <= BATCH_BYTES && at.reach - useful <= CHEAP_GAP * (part->count[d] - 1)) break;
    return read_in_steps(wanted, part, d, divide_up(part->count[d], 2), part->start[d], why);
  }
  return read_plain(wanted, part, &at, why);
}

static int read_through_library(const box_request *wanted, failure *why) {
  source *file = wanted->file;
  if (!file->reader) {
    const disk_file *disk;
    TRY(open_piece(file, 0, &disk, why));
    TRY(format_recognize(disk, &file->format, why));
    if (!file->format->read) return refuse_changed_file(why);
    if (file->format->open(disk, NULL, &file->reader, why)) {
      file->format->close(file->reader);
      file->reader = NULL;
      return why->code;
    }
  }
  int64_t start[MAX_DIMS], count[MAX_DIMS];
  for (int d = 0, n = 0; d < wanted->box->rank; d++)
    if (wanted->values->shape[d] != 1) {
      start[n] = wanted->box->start[d];
      count[n++] = wanted->box->count[d];
    }
  char *dense = wanted->space->scratch.bytes;
  /* HDF5 leaves alone what was never written and has no fill value. */
  memset(dense, 0, shape_volume(wanted->box->rank, wanted->box->count) * wanted->size);
  TRY(file->format->read(file->reader, wanted->values->name, start, count, dense, why));
  view target = view_of(wanted, wanted->box);
  view_copy(&target, INTO_VIEW, dense, NULL);
  return CAIRN_OK;
}

/* Whether the file holds the chunk just as the buffer would, as it does for the same writers. */
static bool lies_as_wanted(const box_request *wanted) {
  const box *whole = wanted->box;
  const stored_field *stored = wanted->stored;
  for (int d = 0; d < whole->rank; d++)
    if (whole->start[d] % stored->chunk[d] + whole->count[d] > stored->chunk[d] ||
        (whole->count[d] > 1 && stored->strides[d] != wanted->strides[d]))
      return false;
  return stored->location_count && !stored->records.bytes;
}

static int fetch(const box_request *wanted, char **values, failure *why) {
  workspace *space = wanted->space;
  bool converts = wanted->stored->type != wanted->values->type;
  TRY(pages_map(&space->chunk, WORKSPACE_BYTES, why));
  *values = space->chunk.bytes;
  extent at = {0};
  if (!converts && lies_as_wanted(wanted)) TRY(locate(wanted, wanted->box, &at, why));
  if (at.where && !at.where->filters)
    return disk_read_into(at.disk, &space->chunk, at.reach, at.where->address + at.within, values,
                          why);
  TRY(pages_map(&space->scratch, WORKSPACE_BYTES, why));
  if (at.where && !at.within && wanted->stored->chunk_bytes <= BATCH_BYTES)
    return decompress_chunk(at.disk, at.where, wanted->stored->chunk_bytes, wanted->size,
                            &space->chunk, &space->scratch, values, why);
  /* The padding is converted too, and must not be out of range. */
  if (converts) memset(*values, 0, shape_volume(wanted->box->rank, wanted->room) * wanted->size);
  if (wanted->stored->location_count) return read_part(wanted, wanted->box, why);
  int code = read_through_library(wanted, why);
  return code == CAIRN_ERR_DAMAGED && wanted->file->header_checked ? CAIRN_ERR_IO : code;
}

int source_read_box(source *file, int f, const box *part, const int64_t *room, workspace *space,
                    char **values, uint32_t *crc, failure *why) {
  const field *model = &file->requested[f];
  const stored_field *stored = &file->fields[f];
  box_request wanted = {.file = file,
                        .values = model,
                        .stored = stored,
                        .box = part,
                        .room = room,
                        .size = type_size(stored->type),
                        .space = space};
  shape_strides(model->rank, wanted.room, wanted.size, wanted.strides);
  int code = fetch(&wanted, values, why);
  if (code) return FAIL(why, code, "%s: field \"%s\": %s", file->path, model->name, why->message);

  int64_t count = 1; /* from its first value to its last */
  for (int d = 0; d < part->rank; d++)
    count += (part->count[d] - 1) * wanted.strides[d] / wanted.size;
  if (stored->big_endian) {
    values_swap_bytes(space->chunk.bytes, *values, count, wanted.size);
    *values = space->chunk.bytes;
  }
  if (crc && (stored->has_crc || file->sums_all))
    *crc ^= checksum_share(model->shape, part, wanted.room, wanted.size, *values);
  if (values_convert(*values, count, stored->type, model->type)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: field \"%s\" has values that %s cannot hold; register it as %s", file->path,
              model->name, type_name(model->type), type_name(stored->type));
}

int source_read(source *file, const chunk_iterator *chunk, workspace *space, char **values,
                field_digest *digest, failure *why) {
  const int f = chunk->field;
  const int64_t *room = chunk->plan->fields[f].chunk;
  TRY(source_read_box(file, f, &chunk->box, room, space, values, &digest->crc, why));
  if (file->fields[f].count_nonfinite)
    digest->nonfinite += count_nonfinite(&chunk->box, room, file->requested[f].type, *values);
  return CAIRN_OK;
}

static int sum_field(source *file, int f, workspace *space, uint32_t *crc, failure *why) {
  const field *values = &file->requested[f];
  int64_t box_shape[MAX_DIMS], room = CHUNK_ELEMENTS;
  for (int d = values->rank - 1; d >= 0; room /= box_shape[d--])
    box_shape[d] = MIN(file->fields[f].chunk[d], room);
  box part = {.rank = values->rank};
  for (int64_t n = 0; n < grid_count(values->rank, values->shape, box_shape); n++) {
    char *bytes;
    grid_box(values->rank, values->shape, box_shape, n, part.start, part.count);
    TRY(source_read_box(file, f, &part, part.count, space, &bytes, crc, why));
  }
  return CAIRN_OK;
}

int source_verify_all(source *file, failure *why) {
  field_digest *digests = NEW(field_digest, file->field_count);
  workspace space = {0};
  int code = CAIRN_OK;
  source_open(file, BATCH_BYTES);
  for (int f = 0; !code && f < file->field_count; f++)
    code = sum_field(file, f, &space, &digests[f].crc, why);
  if (!code) code = source_verify(file, digests, why);
  workspace_free(&space);
  free(digests);
  return code;
}
