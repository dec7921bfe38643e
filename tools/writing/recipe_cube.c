/* A cubed sphere as (lat, lon), with its faces stacked in the rows, and as (nf, Ydim, Xdim). The
 * values are in the same order in both, so only the boxes differ. */
#include "adapters/mapl/cube.h"
#include "tools/writing/recipe.h"

#include <stdlib.h>
#include <string.h>

bool has_stacked_faces(const dataset *file) {
  int64_t side = dataset_length(file, "lon");
  return side && dataset_length(file, "lat") == CUBE_FACES * side;
}

static void insert_at(int64_t *list, int count, int at, int64_t value) {
  memmove(list + at + 1, list + at, (count - at) * sizeof *list);
  list[at] = value;
}

static void remove_at(int64_t *list, int count, int at) {
  memmove(list + at, list + at + 1, (count - at - 1) * sizeof *list);
}

static void rename_dim(recipe *made, int dim, char *name) {
  int c = dataset_coordinate(&made->shown, dim);
  if (c >= 0) made->shown.variables[c].name = name;
  made->shown.dims[dim].name = name;
}

/* Where the input has a dimension that is now `axis`, and the filling is still that of a copy. */
static void part_variable(dataset *shown, dataset_variable *values, filling *fill, int axis,
                          int faces, int64_t side) {
  portion whole = *fill->portions;
  fill->count = 0;
  for (int face = 0; face < CUBE_FACES; face++) {
    portion *added = APPEND(fill->portions, fill->count);
    *added = whole;
    added->origin[axis] = face * side;
    added->region.count[axis] = side;
    insert_at(added->region.start, whole.region.rank, axis, face);
    insert_at(added->region.count, added->region.rank++, axis, 1);
  }
  int *dims = dataset_keep(shown, NEW(int, values->rank + 1));
  for (int d = values->rank - 1; d >= 0; d--) {
    fill->axes[d] = d + (d >= axis);
    dims[fill->axes[d]] = values->dims[d];
  }
  dims[axis] = faces;
  values->dims = dims;
  values->dim_count++;
}

int recipe_part_faces(recipe *made, bool *applies, failure *why) {
  dataset *shown = &made->shown;
  if (!has_stacked_faces(shown)) return CAIRN_OK;
  int lat = dataset_find_dim(shown, "lat"), lon = dataset_find_dim(shown, "lon");
  *applies = true;
  int64_t side = shown->dims[lon].length;
  int rows = dataset_coordinate(shown, lat), faces = dataset_find_dim(shown, "nf");
  if (rows >= 0 && !input_counts(made->model, made->fillings[rows].portions->variable, 1, 1))
    rows = -1;
  if (faces < 0 || shown->dims[faces].length != CUBE_FACES)
    faces = dataset_add_dim(shown, "nf", 0, CUBE_FACES, false);
  for (int v = 0, axis; v < shown->variable_count; v++) {
    dataset_variable *values = &shown->variables[v];
    TRY(in_file(shown->path, variable_axis(values, lat, &axis, why), why));
    if (axis < 0 || v == rows) continue;
    if (values->rank == MAX_DIMS)
      return FAIL(why, CAIRN_ERR_MISMATCH,
                  "%s: the field \"%s\" would have eight dimensions; leave it out with --drop",
                  shown->path, values->name);
    part_variable(shown, values, &made->fillings[v], axis, faces, side);
  }
  rename_dim(made, lon, "Xdim");
  rename_dim(made, lat, "Ydim");
  shown->dims[lat].length = side;
  if (rows >= 0) made->fillings[rows].count = 0;
  if (rows >= 0 && dataset_find(shown, "nf") < 0)
    attribute_put_text(shown, &recipe_add_counter(made, faces, CAIRN_I32)->attributes, "long_name",
                       "cubed-sphere face");
  return recipe_settle(made, why);
}

/* `axis` is that of the faces, and the next is that of their rows. */
static void stack_variable(dataset_variable *values, filling *fill, int axis, int lat) {
  portion whole = *fill->portions;
  int64_t side = values->shape[axis + 1];
  fill->count = 0;
  for (int face = 0; face < CUBE_FACES; face++) {
    portion *added = APPEND(fill->portions, fill->count);
    *added = whole;
    added->origin[axis] = face;
    remove_at(added->region.count, added->region.rank--, axis);
    added->region.start[axis] = face * side;
  }
  for (int d = axis; d < values->rank; d++) fill->axes[d] = d == axis ? -1 : d - 1;
  memmove(values->dims + axis, values->dims + axis + 1, (--values->dim_count - axis) * sizeof(int));
  values->dims[axis] = lat;
}

/* A dimension goes once no field has it, unless its coordinate says more than the index does. */
static bool is_spent(const recipe *made, int dim) {
  int c = dataset_coordinate(&made->shown, dim);
  return !recipe_uses_dim(made, dim) &&
         (c < 0 || input_counts(made->model, made->fillings[c].portions->variable, 1, 1));
}

/* If it can, lat takes the place of the rows of a face, and their coordinate's attributes. */
static void retire_rows(recipe *made, int rows, int lat) {
  dataset *shown = &made->shown;
  if (!is_spent(made, rows)) return;
  int c = dataset_coordinate(shown, rows);
  if (c >= 0) made->fillings[c].count = 0;
  rename_dim(made, rows, "lat");
  shown->dims[rows].length = shown->dims[lat].length;
  shown->dims[lat].name = NULL;
  for (int v = 0; v < shown->variable_count; v++)
    for (int d = 0; d < shown->variables[v].dim_count; d++)
      if (shown->variables[v].dims[d] == lat) shown->variables[v].dims[d] = rows;
}

int recipe_stack_faces(recipe *made, bool *applies, failure *why) {
  dataset *shown = &made->shown;
  int faces = dataset_find_dim(shown, "nf"), rows = dataset_find_dim(shown, "Ydim");
  int columns = dataset_find_dim(shown, "Xdim");
  if (faces < 0 || rows < 0 || columns < 0 || shown->dims[faces].length != CUBE_FACES)
    return CAIRN_OK;
  *applies = true;
  int lat = dataset_add_dim(shown, "lat", 0, CUBE_FACES * shown->dims[rows].length, false);
  for (int v = 0, axis; v < shown->variable_count; v++) {
    dataset_variable *values = &shown->variables[v];
    TRY(in_file(shown->path, variable_axis(values, rows, &axis, why), why));
    if (axis > 0 && values->dims[axis - 1] == faces)
      stack_variable(values, &made->fillings[v], axis - 1, lat);
  }
  retire_rows(made, rows, lat);
  rename_dim(made, columns, "lon");
  if (is_spent(made, faces)) {
    int c = dataset_coordinate(shown, faces);
    if (c >= 0) made->fillings[c].dropped = true;
    shown->dims[faces].name = NULL;
  }
  return recipe_settle(made, why);
}
