/* A cubed sphere as (lat, lon), with its faces stacked in the rows, and as (nf, Ydim, Xdim). The
 * values are in the same order in both, so only the boxes differ. */
#include "adapters/mapl/cube.h"
#include "tools/writing/spec.h"

#include <string.h>

bool has_stacked_faces(const datafile *file) {
  int64_t side = datafile_length(file, "lon");
  return side && datafile_length(file, "lat") == CUBE_FACES * side;
}

static void insert_at(int64_t *list, int count, int at, int64_t value) {
  memmove(list + at + 1, list + at, (count - at) * sizeof *list);
  list[at] = value;
}

static void remove_at(int64_t *list, int count, int at) {
  memmove(list + at, list + at + 1, (count - at - 1) * sizeof *list);
}

static void rename_dim(output_spec *spec, int dim, char *name) {
  int c = datafile_coordinate(&spec->header, dim);
  if (c >= 0) spec->header.variables[c].name = name;
  spec->header.dims[dim].name = name;
}

/* Turns the rows at `axis` into faces and their rows. The value map must still be a plain copy's.
 */
static void separate_variable(datafile *header, datafile_variable *values, value_map *map, int axis,
                              int faces, int64_t side) {
  input_box whole = *map->boxes;
  map->count = 0;
  for (int face = 0; face < CUBE_FACES; face++) {
    input_box *added = APPEND(map->boxes, map->count);
    *added = whole;
    added->origin[axis] = face * side;
    added->region.count[axis] = side;
    insert_at(added->region.start, whole.region.rank, axis, face);
    insert_at(added->region.count, added->region.rank++, axis, 1);
  }
  int *dims = datafile_keep(header, NEW(int, values->rank + 1));
  for (int d = values->rank - 1; d >= 0; d--) {
    map->axes[d] = d + (d >= axis);
    dims[map->axes[d]] = values->dims[d];
  }
  dims[axis] = faces;
  values->dims = dims;
  values->dim_count++;
}

int spec_separate_faces(output_spec *spec, bool *applies, failure *why) {
  datafile *header = &spec->header;
  if (!has_stacked_faces(header)) return CAIRN_OK;
  int lat = datafile_find_dim(header, "lat"), lon = datafile_find_dim(header, "lon");
  *applies = true;
  int64_t side = header->dims[lon].length;
  int rows = datafile_coordinate(header, lat), faces = datafile_find_dim(header, "nf");
  if (rows >= 0 && !input_counts(spec->base, spec->value_maps[rows].boxes->variable, 1, 1))
    rows = -1;
  if (faces < 0 || header->dims[faces].length != CUBE_FACES)
    faces = datafile_add_dim(header, "nf", 0, CUBE_FACES, false);
  for (int v = 0, axis; v < header->variable_count; v++) {
    datafile_variable *values = &header->variables[v];
    TRY(in_file(header->path, variable_axis(values, lat, &axis, why), why));
    if (axis < 0 || v == rows) continue;
    if (values->rank == MAX_DIMS)
      return FAIL(why, CAIRN_ERR_MISMATCH,
                  "%s: the field \"%s\" would have eight dimensions; leave it out with --drop",
                  header->path, values->name);
    separate_variable(header, values, &spec->value_maps[v], axis, faces, side);
  }
  rename_dim(spec, lon, "Xdim");
  rename_dim(spec, lat, "Ydim");
  header->dims[lat].length = side;
  if (rows >= 0) spec->value_maps[rows].count = 0;
  if (rows >= 0 && datafile_find(header, "nf") < 0)
    attribute_put_text(header, &spec_add_counter(spec, faces, CAIRN_I32)->attributes, "long_name",
                       "cubed-sphere face");
  return spec_refresh(spec, why);
}

/* `axis` is that of the faces, and the next is that of their rows. */
static void stack_variable(datafile_variable *values, value_map *map, int axis, int lat) {
  input_box whole = *map->boxes;
  int64_t side = values->shape[axis + 1];
  map->count = 0;
  for (int face = 0; face < CUBE_FACES; face++) {
    input_box *added = APPEND(map->boxes, map->count);
    *added = whole;
    added->origin[axis] = face;
    remove_at(added->region.count, added->region.rank--, axis);
    added->region.start[axis] = face * side;
  }
  for (int d = axis; d < values->rank; d++) map->axes[d] = d == axis ? -1 : d - 1;
  memmove(values->dims + axis, values->dims + axis + 1, (--values->dim_count - axis) * sizeof(int));
  values->dims[axis] = lat;
}

/* A dimension goes once no field has it, unless its coordinate says more than the index does. */
static bool is_spent(const output_spec *spec, int dim) {
  int c = datafile_coordinate(&spec->header, dim);
  return !spec_uses_dim(spec, dim) &&
         (c < 0 || input_counts(spec->base, spec->value_maps[c].boxes->variable, 1, 1));
}

/* If it can, lat takes the place of the rows of a face, and their coordinate's attributes. */
static void retire_rows(output_spec *spec, int rows, int lat) {
  datafile *header = &spec->header;
  if (!is_spent(spec, rows)) return;
  int c = datafile_coordinate(header, rows);
  if (c >= 0) spec->value_maps[c].count = 0;
  rename_dim(spec, rows, "lat");
  header->dims[rows].length = header->dims[lat].length;
  header->dims[lat].name = NULL;
  for (int v = 0; v < header->variable_count; v++)
    for (int d = 0; d < header->variables[v].dim_count; d++)
      if (header->variables[v].dims[d] == lat) header->variables[v].dims[d] = rows;
}

int spec_stack_faces(output_spec *spec, bool *applies, failure *why) {
  datafile *header = &spec->header;
  int faces = datafile_find_dim(header, "nf"), rows = datafile_find_dim(header, "Ydim");
  int columns = datafile_find_dim(header, "Xdim");
  if (faces < 0 || rows < 0 || columns < 0 || header->dims[faces].length != CUBE_FACES)
    return CAIRN_OK;
  *applies = true;
  int lat = datafile_add_dim(header, "lat", 0, CUBE_FACES * header->dims[rows].length, false);
  for (int v = 0, axis; v < header->variable_count; v++) {
    datafile_variable *values = &header->variables[v];
    TRY(in_file(header->path, variable_axis(values, rows, &axis, why), why));
    if (axis > 0 && values->dims[axis - 1] == faces)
      stack_variable(values, &spec->value_maps[v], axis - 1, lat);
  }
  retire_rows(spec, rows, lat);
  rename_dim(spec, columns, "lon");
  if (is_spent(spec, faces)) {
    int c = datafile_coordinate(header, faces);
    if (c >= 0) spec->value_maps[c].dropped = true;
    header->dims[faces].name = NULL;
  }
  return spec_refresh(spec, why);
}
