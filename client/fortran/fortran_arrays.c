/* Fortran's arrays: their order of dimensions, their strides, and their logicals. Unlike C, Fortran
 * knows an array's shape, so that is checked against the rank's tile. */
#include "client/arrays.h"
#include "client/describe.h"
#include "client/fortran/fortran.h"
#include "client/instance.h"
#include "common/values.h"

#include <stdlib.h>
#include <string.h>

/* "lon lat" becomes "lat lon". The caller frees it. */
static char *reverse_names(const char *list) {
  char *reversed = NEW(char, strlen(list) + 2), *out = reversed;
  for (const char *end = strchr(list, '\0'), *start; end > list; end = start - (start > list)) {
    for (start = end; start > list && !strchr(" \t,", start[-1]);) start--;
    if (start < end && out > reversed) *out++ = ' ';
    out = mempcpy(out, start, end - start);
  }
  return reversed;
}

int cairn_f_add_indexed_dim(cairn_state *state, const char *name, int64_t length,
                            const int64_t *indices, int64_t count) {
  char *reversed = reverse_names(name);
  int code = cairn_add_indexed_dim(state, reversed, length, indices, count);
  free(reversed);
  return code;
}

/* Fastest first. A dimension that the block leaves out is one that it holds whole. */
static void find_tile(const cairn_state *block, const field *values, int64_t *tile) {
  for (int a = 0; a < values->axis_count; a++) {
    int d = values->axes[values->axis_count - 1 - a];
    bool given = d < block->selection_count && block->selections[d].given;
    tile[a] = given ? block->selections[d].count : block->of->schema.dims[d].length;
  }
}

/* The parts of an element are one more axis, which single characters may do without. */
static bool has_part_axis(const field *values, const fortran_array *data) {
  return data->parts != 1 || (data->type == CAIRN_TEXT && values->axis_count > data->rank);
}

static int check_shape(const cairn_state *block, const field *values, const fortran_array *data,
                       failure *why) {
  int64_t tile[MAX_DIMS], shape[MAX_DIMS + 1] = {data->parts};
  int parted = has_part_axis(values, data), rank = parted + data->rank;
  memcpy(shape + parted, data->shape, data->rank * sizeof *shape);
  if (rank != values->axis_count)
    return FAIL(why, CAIRN_ERR_USAGE,
                "field \"%s\": the array has %d dimensions%s, and the field %d; name each one",
                values->name, rank, parted ? ", counting the parts of an element" : "",
                values->axis_count);
  find_tile(block, values, tile);
  if (!shape_volume(rank, tile) || !memcmp(shape, tile, rank * sizeof *tile)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "field \"%s\": the array is (%s), but rank %d owns (%s); pass the section without "
              "its halo, and name the fastest dimension first",
              values->name, shape_format(rank, shape, ", ").text, block->of->io->net.rank,
              shape_format(rank, tile, ", ").text);
}

/* Gives the strides as cairn_bind takes them. */
static int check_array(const cairn_state *block, const field *values, const fortran_array *data,
                       int64_t *strides, failure *why) {
  if (data->type != values->type)
    return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\" is %s, but the array is %s; use the same kind",
                values->name, type_name(values->type), type_name(data->type));
  for (int a = 0; a < MAX_DIMS; a++) strides[a] = 1;
  if (!data->given) return CAIRN_OK;
  TRY(check_shape(block, values, data, why));
  bool doubtful = data->doubtful;
  for (int a = 0; data->first && a < data->rank; a++) {
    ptrdiff_t bytes = data->second[a] - data->first;
    strides[data->rank - 1 - a] = bytes / type_size(data->type);
    doubtful |= bytes % type_size(data->type) != 0;
  }
  if (!doubtful) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "field \"%s\": this compiler gives no usable address for a component of an array, "
              "such as cells%%t; keep the field in an array of its own",
              values->name);
}

static int bind_checked(cairn_state *block, const char *name, const fortran_array *data,
                        const int64_t *strides) {
  TRY(cairn_bind(block, name, data->first, strides));
  block->bindings[names_find(&block->of->schema.field_names, name)].truth = data->truth;
  return CAIRN_OK;
}

int cairn_f_add_field(cairn_state *state, const char *name, const char *dims,
                      const fortran_array *data) {
  if (!state) return CAIRN_ERR_USAGE;
  char *reversed = reverse_names(dims);
  field defined;
  failure why;
  int64_t strides[MAX_DIMS];
  int code = schema_define_field(&state->of->schema, name, data->type, reversed, &defined, &why);
  if (!code) code = check_array(state, &defined, data, strides, &why);
  code = code ? state_result(state->of, code, &why)
              : cairn_add_field(state, name, data->type, reversed, NULL);
  free(defined.name);
  free(reversed);
  return code ? code : bind_checked(state, name, data, strides);
}

int cairn_f_bind(cairn_state *state, const char *name, const fortran_array *data) {
  int f = state ? names_find(&state->of->schema.field_names, name) : -1;
  if (f < 0) return cairn_bind(state, name, NULL, NULL); /* which says what is wrong */
  failure why;
  int64_t strides[MAX_DIMS];
  if (check_array(state, &state->of->schema.fields[f], data, strides, &why)) {
    /* The array may have moved, so the field must not keep its old address. */
    if (f < state->binding_count) state->bindings[f].first = NULL;
    return state_result(state->of, why.code, &why);
  }
  return bind_checked(state, name, data, strides);
}

/* A call may do its work and still return an earlier checkpoint's error. */
int cairn_f_read(cairn_state *state, const char *path) {
  int code = cairn_read(state, path);
  if (state) arrays_normalize_logicals(state->of);
  return code;
}

int cairn_f_restore(cairn_io *io, cairn_clock *when, bool *found) {
  int code = cairn_restore(io, when, found);
  for (int n = 0; *found && n < io->state_count; n++) arrays_normalize_logicals(io->states[n]);
  return code;
}
