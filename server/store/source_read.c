/* Reads one chunk of the plan from a file that may be cut in any other way. */
#include "common/values.h"
#include "common/view.h"
#include "server/store/source.h"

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
} request;

int source_open(source *file, failure *why) {
  TRY(in_file(file->path, disk_open(&file->disk, file->path, DISK_READ, why), why));
  disk_expect_reads(&file->disk, file->path);
  return CAIRN_OK;
}

lane source_lane(const source *file, int field) {
  return file->fields[field].address_count ? DISK_LANE : CLERK_LANE;
}

/* Where a box within the wanted one lies in the chunk's buffer. */
static view view_of(const request *wanted, const box *part) {
  view out = {.first = wanted->space->chunk.bytes, .size = wanted->size, .rank = part->rank};
  for (int d = 0; d < part->rank; d++) {
    out.first += (part->start[d] - wanted->box->start[d]) * wanted->strides[d];
    out.axes[d] = (view_axis){part->count[d], wanted->strides[d], NULL};
  }
  return out;
}

/* Where a box that lies within one stored chunk starts in the file, and how far it reaches. */
static int64_t locate(const request *wanted, const box *part, int64_t *reach) {
  const stored_field *stored = wanted->stored;
  int64_t number = 0, within = 0;
  *reach = wanted->size;
  for (int d = 0; d < part->rank; d++) {
    number = number * divide_up(wanted->values->shape[d], stored->chunk[d]) +
             part->start[d] / stored->chunk[d];
    within += part->start[d] % stored->chunk[d] * stored->strides[d];
    *reach += (part->count[d] - 1) * stored->strides[d];
  }
  return stored->addresses[number] + within;
}

static int read_part(const request *wanted, const box *part, failure *why);

static int read_in_steps(const request *wanted, const box *part, int d, int64_t step,
                         int64_t origin, failure *why) {
  box piece = *part;
  for (int64_t end = part->start[d] + part->count[d]; piece.start[d] < end;
       piece.start[d] += piece.count[d]) {
    piece.count[d] = MIN(step - (piece.start[d] - origin) % step, end - piece.start[d]);
    TRY(read_part(wanted, &piece, why));
  }
  return CAIRN_OK;
}

/* Splits a box until each piece lies in one stored chunk and is worth reading as one run. */
static int read_part(const request *wanted, const box *part, failure *why) {
  const int64_t *chunk = wanted->stored->chunk;
  for (int d = 0; d < part->rank; d++)
    if (part->start[d] % chunk[d] + part->count[d] > chunk[d])
      return read_in_steps(wanted, part, d, chunk[d], 0, why);
  int64_t reach, address = locate(wanted, part, &reach);
  int64_t useful = shape_volume(part->rank, part->count) * wanted->size;
  for (int d = 0; d < part->rank; d++) {
    if (part->count[d] == 1) continue;
    if (reach <= BATCH_BYTES && reach - useful <= CHEAP_GAP * (part->count[d] - 1)) break;
    return read_in_steps(wanted, part, d, divide_up(part->count[d], 2), part->start[d], why);
  }
  char *bytes;
  TRY(disk_read_into(&wanted->file->disk, &wanted->space->scratch, reach, address, &bytes, why));
  view target = view_of(wanted, part);
  view_copy(&target, INTO_VIEW, bytes, wanted->stored->strides);
  return CAIRN_OK;
}

static int read_through_library(const request *wanted, failure *why) {
  source *file = wanted->file;
  if (!file->reader) {
    TRY(format_identify(&file->disk, &file->format, why));
    TRY(file->format->open(&file->disk, &file->reader, why));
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
static bool lies_as_wanted(const request *wanted) {
  const box *whole = wanted->box;
  const stored_field *stored = wanted->stored;
  for (int d = 0; d < whole->rank; d++)
    if (whole->start[d] % stored->chunk[d] + whole->count[d] > stored->chunk[d] ||
        (whole->count[d] > 1 && stored->strides[d] != wanted->strides[d]))
      return false;
  return stored->address_count;
}

static int fetch(const request *wanted, char **values, failure *why) {
  workspace *space = wanted->space;
  bool converts = wanted->stored->type != wanted->values->type;
  TRY(pages_map(&space->chunk, BATCH_BYTES + READ_SLACK, why));
  *values = space->chunk.bytes;
  if (!converts && lies_as_wanted(wanted)) {
    int64_t reach, address = locate(wanted, wanted->box, &reach);
    return disk_read_into(&wanted->file->disk, &space->chunk, reach, address, values, why);
  }
  TRY(pages_map(&space->scratch, BATCH_BYTES + READ_SLACK, why));
  /* The padding is converted too, and must not be out of range. */
  if (converts) memset(*values, 0, shape_volume(wanted->box->rank, wanted->room) * wanted->size);
  if (!wanted->stored->address_count) return read_through_library(wanted, why);
  return read_part(wanted, wanted->box, why);
}

int source_read(source *file, const walk *chunk, workspace *space, char **values, uint32_t *crc,
                failure *why) {
  const field *model = &file->schema->fields[chunk->field];
  const stored_field *stored = &file->fields[chunk->field];
  request wanted = {.file = file,
                    .values = model,
                    .stored = stored,
                    .box = &chunk->box,
                    .room = chunk->plan->fields[chunk->field].chunk,
                    .size = type_size(stored->type),
                    .space = space};
  shape_strides(model->rank, wanted.room, wanted.size, wanted.strides);
  int code = fetch(&wanted, values, why);
  if (code) return FAIL(why, code, "%s: field \"%s\": %s", file->path, model->name, why->message);

  int64_t count = shape_volume(model->rank, wanted.room);
  if (stored->big_endian) values_swap_bytes(*values, count, wanted.size);
  if (stored->has_crc || file->sums_all)
    *crc ^= checksum_share(model->shape, &chunk->box, wanted.room, wanted.size, *values);
  if (values_convert(*values, count, stored->type, model->type)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: field \"%s\" has values that %s cannot hold; register it as %s", file->path,
              model->name, type_name(model->type), type_name(stored->type));
}
