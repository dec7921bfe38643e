#include "store/files/raw_compare.h"

#include "common/values.h"
#include "store/files/access.h"

#include <string.h>

/* Fewer bytes than this are not worth a read of their own. */
enum { SMALLEST_CHUNK = 16 * 1024 };
/* Copies this small stay in the processor's cache, and so cost less than mapping the files. */
enum { CACHED_STEP = 256 * 1024 };

/* NULL if only a library knows where the values are. */
static const stored_field *storage_of(const datafile *file, int variable) {
  int f = file->access->routes[variable].field;
  return f >= 0 && file->access->source.fields[f].location_count ? &file->access->source.fields[f]
                                                                 : NULL;
}

bool variable_is_filtered(const datafile *file, int variable) {
  const stored_field *stored = storage_of(file, variable);
  for (int64_t n = 0; stored && n < stored->location_count; n++)
    if (stored->locations[n].filters) return true;
  return !stored;
}

typedef struct {
  const stored_field *stored[2];
  const int64_t *shape;
  const disk_file *disks;
  workspace *spaces;
} stored_pair;

static bool stored_alike(const datafile_variable *x, const datafile_variable *y,
                         const stored_field *a, const stored_field *b) {

  if (!a || !b || x->rank != y->rank || a->type != b->type || a->big_endian != b->big_endian)
    return false;
  for (int d = 0; d < x->rank; d++)
    if (x->shape[d] != y->shape[d] || a->chunk[d] != b->chunk[d] ||
        (x->shape[d] > 1 && a->strides[d] != b->strides[d]))
      return false;
  return a->chunk_bytes == b->chunk_bytes && a->chunk_bytes >= SMALLEST_CHUNK;
}

static bool runs_equal(const stored_pair *both, int64_t chunk, int64_t start, int64_t size) {
  bool cached = both->disks[0].direct < 0 && both->disks[1].direct < 0;
  int64_t step = cached ? CACHED_STEP : BATCH_BYTES;
  for (int64_t at = start; at < start + size; at += step) {
    int64_t length = MIN(step, start + size - at);
    char *bytes[2];
    failure ignored;
    for (int side = 0; side < 2; side++) {
      pages *buffer = &both->spaces[side].chunk;
      if (pages_map(buffer, step + READ_SLACK, &ignored) ||
          disk_read_into(&both->disks[side], buffer, length,
                         both->stored[side]->locations[chunk].address + at, &bytes[side], &ignored))
        return false;
    }
    if (memcmp(bytes[0], bytes[1], length)) return false;
  }
  return true;
}

/* Compares what the box has of the chunk at this place in the grid of chunks. */
static bool chunks_equal(const stored_pair *both, const box *part, const int64_t *place) {
  const stored_field *stored = both->stored[0];
  int64_t number = 0, start = 0, reach = type_size(stored->type), useful = reach;
  for (int d = 0; d < part->rank; d++) {
    int64_t corner = place[d] * stored->chunk[d], first = MAX(part->start[d], corner);
    int64_t count = MIN(part->start[d] + part->count[d], corner + stored->chunk[d]) - first;
    number = number * divide_up(both->shape[d], stored->chunk[d]) + place[d];
    start += (first - corner) * stored->strides[d];
    reach += (count - 1) * stored->strides[d];
    useful *= count;
  }
  const location *a = &stored->locations[number], *b = &both->stored[1]->locations[number];
  if (a->filters != b->filters) return false;
  if (!a->filters) return reach <= 2 * useful && runs_equal(both, number, start, reach);
  /* A chunk that many boxes share would be compared many times. */
  return a->size == b->size && a->size <= 8 * BATCH_BYTES && runs_equal(both, number, 0, a->size);
}

void raw_compare_start(raw_comparison *out, const datafile *const files[2]) {
  *out = (raw_comparison){.files = {files[0], files[1]}};
  for (int side = 0; side < 2; side++)
    if (!disk_open(&out->disks[side], files[side]->path, DISK_READ, &(failure){0}))
      disk_expect_reads(&out->disks[side], files[side]->path);
}

void raw_compare_end(raw_comparison *raw) {
  for (int side = 0; side < 2; side++) disk_close(&raw->disks[side]);
}

bool raw_compare_equal(const raw_comparison *raw, const int variables[2], const box *part,
                       workspace spaces[2]) {
  const datafile_variable *x = &raw->files[0]->variables[variables[0]],
                          *y = &raw->files[1]->variables[variables[1]];
  stored_pair both = {.shape = x->shape, .disks = raw->disks, .spaces = spaces};
  for (int side = 0; side < 2; side++)
    both.stored[side] = storage_of(raw->files[side], variables[side]);
  if (!raw->disks[0].open || !raw->disks[1].open ||
      !stored_alike(x, y, both.stored[0], both.stored[1]))
    return false;
  const int64_t *chunk = both.stored[0]->chunk;
  int64_t counts[MAX_DIMS], index[MAX_DIMS] = {0}, place[MAX_DIMS];
  for (int d = 0; d < part->rank; d++)
    counts[d] = divide_up(part->start[d] + part->count[d], chunk[d]) - part->start[d] / chunk[d];
  do {
    for (int d = 0; d < part->rank; d++) place[d] = part->start[d] / chunk[d] + index[d];
    if (!chunks_equal(&both, part, place)) return false;
  } while (shape_advance(part->rank, counts, index));
  return true;
}
