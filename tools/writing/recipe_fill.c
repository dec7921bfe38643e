/* Gathers a box of an output's variable from the inputs. */
#include "common/values.h"
#include "common/view.h"
#include "tools/reading/numbers.h"
#include "tools/writing/recipe.h"

#include <string.h>

/* Where a wanted box meets a portion, as the output and as the input have it. */
typedef struct {
  box out, in;
} meeting;

static const dataset_variable *variable_of(const portion *from) {
  return &from->from->file.variables[from->variable];
}

static bool meet(const dataset_variable *shown, const filling *fill, const portion *from,
                 const box *part, meeting *at) {
  int64_t within[MAX_DIMS];
  at->out.rank = part->rank;
  for (int d = 0; d < part->rank; d++) {
    int64_t length = from->region.count[d], start = from->region.start[d];
    if (fill->reversed[d]) start = shown->shape[d] - start - length;
    int64_t first = MAX(start, part->start[d]);
    int64_t end = MIN(start + length, part->start[d] + part->count[d]);
    if (first >= end) return false;
    at->out.start[d] = first;
    at->out.count[d] = end - first;
    within[d] = fill->reversed[d] ? start + length - end : first - start;
  }
  at->in.rank = variable_of(from)->rank;
  for (int d = 0; d < at->in.rank; d++) {
    int axis = fill->axes[d];
    at->in.start[d] = from->origin[d] + (axis < 0 ? 0 : within[axis]);
    at->in.count[d] = axis < 0 ? 1 : at->out.count[axis];
  }
  return true;
}

static int read_meeting(const portion *from, const meeting *at, bool sums, workspace *space,
                        const char **values, uint32_t *share, failure *why) {
  *share = 0;
  TRY(dataset_read_stored(&from->from->file, from->variable, &at->in, space, values,
                          sums || variable_of(from)->has_crc ? share : NULL, why));
  from->from->sums[from->variable].crc ^= *share;
  from->from->sums[from->variable].count += shape_volume(at->in.rank, at->in.count);
  return CAIRN_OK;
}

/* Whether the output's values are the input's in the same order, and so have its checksum. */
static bool is_verbatim(const dataset_variable *shown, const filling *fill) {
  if (fill->count != 1 || fill->has_holes) return false;
  const dataset_variable *read = variable_of(fill->portions);
  for (int d = 0; d < shown->rank; d++)
    if (fill->reversed[d]) return false;
  return read->type.id == shown->type.id &&
         shape_volume(read->rank, read->shape) == shape_volume(shown->rank, shown->shape);
}

static void place(const filling *fill, const meeting *at, const box *part, const int64_t *room,
                  int size, const char *values, char *buffer) {
  int64_t strides[MAX_DIMS];
  shape_strides(part->rank, room, size, strides);
  view into = {.first = buffer, .size = size, .rank = part->rank};
  for (int d = 0; d < part->rank; d++) {
    int64_t count = at->out.count[d], offset = at->out.start[d] - part->start[d];
    into.first += (offset + (fill->reversed[d] ? count - 1 : 0)) * strides[d];
    into.axes[d] = (view_axis){count, fill->reversed[d] ? -strides[d] : strides[d], NULL};
  }
  view_copy(&into, INTO_VIEW, (char *)values, NULL);
}

/* What no piece holds is the variable's fill value, or netCDF's. But FMS's checksum has nothing
 * from a masked piece, and only zeros add nothing to it. The buffer starts as zeros. */
static void fill_holes(const dataset_variable *read, char *buffer, int64_t count) {
  const attribute_list *own = &read->attributes;
  if (attribute_text(own, FMS_CHECKSUM)) return;
  char value[WIDEST_TYPE];
  if (!attribute_value_as(attribute_find(own, "_FillValue"), 0, &read->type, value) &&
      !attribute_value_as(attribute_find(own, "missing_value"), 0, &read->type, value))
    memcpy(value, default_fill(read->type.type), read->type.size);
  for (int64_t i = 0; i < count; i++) memcpy(buffer + i * read->type.size, value, read->type.size);
}

static int gather(const dataset_variable *shown, const filling *fill, const box *part,
                  const int64_t *room, workspace *space, char *buffer, failure *why) {
  const dataset_variable *read = variable_of(fill->portions);
  int64_t count = shape_volume(part->rank, room);
  if (fill->has_holes || count != shape_volume(part->rank, part->count))
    memset(buffer, 0, count * read->type.size);
  if (fill->has_holes && read->type.plain) fill_holes(read, buffer, count);
  for (const portion *from = fill->portions; from < fill->portions + fill->count; from++) {
    meeting at;
    const char *values;
    if (!meet(shown, fill, from, part, &at)) continue;
    TRY(read_meeting(from, &at, false, space, &values, &(uint32_t){0}, why));
    place(fill, &at, part, room, read->type.size, values, buffer);
  }
  if (values_convert(buffer, count, read->type.type, shown->type.type)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: the field \"%s\" has values that %s cannot hold; keep its precision, or leave "
              "it out with --drop",
              fill->portions->from->file.path, read->name, shown->type.name);
}

static void count_up(const dataset_variable *shown, const box *part, int64_t room, char *buffer) {
  for (int64_t i = 0; i < room; i++)
    memcpy(buffer + i * WIDEST_TYPE, &(int64_t){i < part->count[0] ? part->start[0] + i + 1 : 0},
           WIDEST_TYPE);
  values_convert(buffer, room, CAIRN_I64, shown->type.type);
}

int recipe_fill(const recipe *made, int variable, const box *part, const int64_t *room,
                workspace *space, pages *buffer, const char **values, uint32_t *crc, failure *why) {
  const dataset_variable *shown = &made->shown.variables[variable];
  const filling *fill = &made->fillings[variable];
  int64_t count = shape_volume(part->rank, room);
  meeting at;
  if (is_verbatim(shown, fill) && count == shape_volume(part->rank, part->count) &&
      meet(shown, fill, fill->portions, part, &at)) {
    uint32_t share;
    TRY(read_meeting(fill->portions, &at, true, space, values, &share, why));
    *crc ^= share;
    return CAIRN_OK;
  }
  TRY(pages_map(buffer, count * MAX(shown->type.size, WIDEST_TYPE), why));
  if (fill->count)
    TRY(gather(shown, fill, part, room, space, buffer->bytes, why));
  else
    count_up(shown, part, count, buffer->bytes);
  *values = buffer->bytes;
  if (shown->summable) *crc ^= checksum_share(shown->shape, part, room, shown->type.size, *values);
  return CAIRN_OK;
}
