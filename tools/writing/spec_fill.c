/* Gathers a box of an output's variable from the inputs. */
#include "common/values.h"
#include "common/view.h"
#include "tools/frame/progress.h"
#include "tools/reading/numbers.h"
#include "tools/writing/spec.h"

#include <string.h>

/* Where a wanted box meets an input box, as the output and as the input have it. */
typedef struct {
  box out, in;
} intersection;

static const datafile_variable *variable_of(const input_box *from) {
  return &from->from->file.variables[from->variable];
}

static bool intersect(const datafile_variable *written, const value_map *map, const input_box *from,
                      const box *part, intersection *at) {
  int64_t within[MAX_DIMS];
  at->out.rank = part->rank;
  for (int d = 0; d < part->rank; d++) {
    int64_t length = from->region.count[d], start = from->region.start[d];
    if (map->reversed[d]) start = written->shape[d] - start - length;
    int64_t first = MAX(start, part->start[d]);
    int64_t end = MIN(start + length, part->start[d] + part->count[d]);
    if (first >= end) return false;
    at->out.start[d] = first;
    at->out.count[d] = end - first;
    within[d] = map->reversed[d] ? start + length - end : first - start;
  }
  at->in.rank = variable_of(from)->rank;
  for (int d = 0; d < at->in.rank; d++) {
    int axis = map->axes[d];
    at->in.start[d] = from->origin[d] + (axis < 0 ? 0 : within[axis]);
    at->in.count[d] = axis < 0 ? 1 : at->out.count[axis];
  }
  return true;
}

static int read_intersection(const input_box *from, const intersection *at, bool sums,
                             workspace *space, const char **values, uint32_t *share, failure *why) {
  *share = 0;
  TRY(datafile_read_stored(&from->from->file, from->variable, &at->in, space, values,
                           sums || variable_of(from)->has_crc ? share : NULL, why));
  from->from->sums[from->variable].crc ^= *share;
  from->from->sums[from->variable].count += shape_volume(at->in.rank, at->in.count);
  return CAIRN_OK;
}

/* Whether the output's values are the input's in the same order, and so have its checksum. */
static bool is_verbatim(const datafile_variable *written, const value_map *map) {
  if (map->count != 1 || map->has_holes) return false;
  const datafile_variable *read = variable_of(map->boxes);
  for (int d = 0; d < written->rank; d++)
    if (map->reversed[d]) return false;
  return read->type.id == written->type.id &&
         shape_volume(read->rank, read->shape) == shape_volume(written->rank, written->shape);
}

static void place(const value_map *map, const intersection *at, const box *part,
                  const int64_t *room, int size, const char *values, char *buffer) {
  int64_t strides[MAX_DIMS];
  shape_strides(part->rank, room, size, strides);
  view into = {.first = buffer, .size = size, .rank = part->rank};
  for (int d = 0; d < part->rank; d++) {
    int64_t count = at->out.count[d], offset = at->out.start[d] - part->start[d];
    into.first += (offset + (map->reversed[d] ? count - 1 : 0)) * strides[d];
    into.axes[d] = (view_axis){count, map->reversed[d] ? -strides[d] : strides[d], NULL};
  }
  view_copy(&into, INTO_VIEW, (char *)values, NULL);
}

/* What no piece holds is the variable's fill value, or netCDF's. But FMS's checksum has nothing
 * from a masked piece, and only zeros add nothing to it. The buffer starts as zeros. */
static void fill_holes(const datafile_variable *read, char *buffer, int64_t count) {
  const attribute_list *own = &read->attributes;
  if (attribute_text(own, FMS_CHECKSUM)) return;
  char value[WIDEST_TYPE];
  if (!attribute_value_as(attribute_find(own, "_FillValue"), 0, &read->type, value) &&
      !attribute_value_as(attribute_find(own, "missing_value"), 0, &read->type, value))
    memcpy(value, default_fill(read->type.type), read->type.size);
  for (int64_t i = 0; i < count; i++) memcpy(buffer + i * read->type.size, value, read->type.size);
}

static int gather(const datafile_variable *written, const value_map *map, const box *part,
                  const int64_t *room, workspace *space, char *buffer, failure *why) {
  const datafile_variable *read = variable_of(map->boxes);
  int64_t count = shape_volume(part->rank, room);
  if (map->has_holes || count != shape_volume(part->rank, part->count))
    memset(buffer, 0, count * read->type.size);
  if (map->has_holes && read->type.plain) fill_holes(read, buffer, count);
  for (const input_box *from = map->boxes; from < map->boxes + map->count; from++) {
    intersection at;
    const char *values;
    if (!intersect(written, map, from, part, &at)) continue;
    TRY(read_intersection(from, &at, false, space, &values, &(uint32_t){0}, why));
    place(map, &at, part, room, read->type.size, values, buffer);
  }
  if (values_convert(buffer, count, read->type.type, written->type.type)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: the field \"%s\" has values that %s cannot hold; keep its precision, or leave "
              "it out with --drop",
              map->boxes->from->file.path, read->name, written->type.name);
}

static void count_up(const datafile_variable *written, const box *part, int64_t room,
                     char *buffer) {
  for (int64_t i = 0; i < room; i++)
    memcpy(buffer + i * WIDEST_TYPE, &(int64_t){i < part->count[0] ? part->start[0] + i + 1 : 0},
           WIDEST_TYPE);
  values_convert(buffer, room, CAIRN_I64, written->type.type);
}

static int fill_box(const void *context, int variable, const box *part, const int64_t *room,
                    workspace *space, pages *buffer, const char **values, uint32_t *crc,
                    failure *why) {
  const output_spec *spec = context;
  const datafile_variable *written = &spec->header.variables[variable];
  const value_map *map = &spec->value_maps[variable];
  int64_t count = shape_volume(part->rank, room);
  intersection at;
  if (is_verbatim(written, map) && count == shape_volume(part->rank, part->count) &&
      intersect(written, map, map->boxes, part, &at)) {
    uint32_t share;
    TRY(read_intersection(map->boxes, &at, true, space, values, &share, why));
    *crc ^= share;
    return CAIRN_OK;
  }
  TRY(pages_map(buffer, count * MAX(written->type.size, WIDEST_TYPE), why));
  if (map->count)
    TRY(gather(written, map, part, room, space, buffer->bytes, why));
  else
    count_up(written, part, count, buffer->bytes);
  *values = buffer->bytes;
  if (written->summable)
    *crc ^= checksum_share(written->shape, part, room, written->type.size, *values);
  return CAIRN_OK;
}

int spec_write(const output_spec *spec, const char *path, listed_file *listed, failure *why) {
  value_supplier values = {fill_box, spec, progress_add};
  return datafile_write(&spec->header, &values, path, listed, why);
}
