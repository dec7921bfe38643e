/* Reverses dimensions, and keeps `positive` true.
 *
 * That attribute has two meanings. In CF it is the way in which a coordinate's values grow, which a
 * flip does not change. To MAPL and GEOS-Chem it is the order of the levels, which a flip does. */
#include "config/scan.h"
#include "tools/reading/numbers.h"
#include "tools/writing/recipe.h"

#include <stdio.h>
#include <string.h>

#define PRESSURES_AND_LENGTHS                                                                      \
  "Pa hPa kPa mb mbar millibar millibars dbar bar cm m km meter meters metre metres"

/* Fortran pads its text with blanks. */
static bool has_text(const attribute_list *list, const char *name, const char *words) {
  const char *text = attribute_text(list, name);
  char word[32], more;
  return text && sscanf(text, "%31s %c", word, &more) == 1 && is_one_of(word, words);
}

/* The attributes of a dimension's coordinate as the input has them, even if it has been dropped. */
static const attribute_list *marks_of(const recipe *made, int dim) {
  static const attribute_list none;
  const dataset *file = &made->model->file;
  int c = dim < file->dim_count ? dataset_coordinate(file, dim) : -1;
  return c < 0 ? &none : &file->variables[c].attributes;
}

static bool is_vertical(const recipe *made, int dim) {
  const attribute_list *marks = marks_of(made, dim);
  return is_one_of(made->shown.dims[dim].name, "lev edge ilev") || has_text(marks, "axis", "Z") ||
         has_text(marks, "cartesian_axis", "Z") || has_text(marks, "positive", "up down");
}

static bool is_counter(const recipe *made, int v) {
  const filling *fill = v < 0 ? NULL : &made->fillings[v];
  return fill &&
         (!fill->count || input_counts(fill->portions->from, fill->portions->variable, 1, 1));
}

/* ---- What MAPL reads ---- */

static bool has_level_name(const dataset_dim *axis) {
  return axis->name && !axis->group && (strstr(axis->name, "lev") || strstr(axis->name, "edge"));
}

/* The dimension whose `positive` MAPL believes, or -1. It looks in alphabetical order. */
static int deciding_dim(const dataset *file) {
  int first = -1;
  for (int d = 0; d < file->dim_count; d++) {
    int c = has_level_name(&file->dims[d]) ? dataset_coordinate(file, d) : -1;
    if (c >= 0 && attribute_text(&file->variables[c].attributes, "positive") &&
        (first < 0 || strcmp(file->dims[d].name, file->dims[first].name) < 0))
      first = d;
  }
  return first;
}

static bool says_upward(const dataset *file) {
  int dim = deciding_dim(file);
  return dim >= 0 &&
         has_text(&file->variables[dataset_coordinate(file, dim)].attributes, "positive", "up");
}

static bool is_mapl_level(const recipe *made, int dim) {
  return is_one_of(made->shown.dims[dim].name, "lev edge") &&
         (has_stacked_faces(&made->model->file) ||
          attribute_find(marks_of(made, dim), "formulaTerms"));
}

/* MAPL reads the first index of such a dimension, as if the field did not have it. */
static bool is_time(const dataset_dim *axis) {
  return axis->unlimited || is_one_of(axis->name, "time") ||
         (axis->length == 1 && !strstr(axis->name, "unknown_dim"));
}

/* The only shape that MAPL turns over, whatever `positive` says. */
static bool mapl_reverses(const dataset *shown, const dataset_variable *values, int axis) {
  for (int d = 0; d < axis; d++)
    if (!is_time(&shown->dims[values->dims[d]])) return false;
  int after = values->rank - axis - 1;
  return (after == 2 || after == 3) &&
         is_one_of(shown->dims[values->dims[axis + 1]].name, after == 2 ? "lat" : "nf");
}

static bool has_level_fields(const recipe *made) {
  for (int d = 0; d < made->shown.dim_count; d++)
    if (made->shown.dims[d].name && d < made->model->file.dim_count &&
        has_level_name(&made->model->file.dims[d]) && recipe_uses_dim(made, d))
      return true;
  return false;
}

bool recipe_is_upward(const recipe *made) {
  bool upward = made->levels_flipped ? made->flipped_upward : says_upward(&made->model->file);
  return upward && has_level_fields(made);
}

bool recipe_hides_direction(const recipe *made) {
  return recipe_is_upward(made) && !says_upward(&made->shown);
}

/* ---- Flipping ---- */

/* Such as hyam, or lev_bnds: it describes the coordinate, and so keeps in step with it. */
static bool belongs_to_coordinate(const attribute_list *marks, const dataset_variable *values) {
  const char *terms = attribute_text(marks, "formula_terms");
  const char *bounds = attribute_text(marks, "bounds");
  return (terms && is_one_of(values->name, terms)) || (bounds && !strcmp(values->name, bounds));
}

/* FMS's checksum is a sum, but of 8-byte words, so narrower values may be added in pairs. Along
 * other axes than the levels, it may leave out an edge or be one for each time. */
static void reverse(recipe *made, int v, int axis) {
  dataset_variable *values = &made->shown.variables[v];
  made->fillings[v].reversed[axis] ^= true;
  if (values->type.size != 8 || !is_vertical(made, values->dims[axis]))
    recipe_drop_fms_checksum(made, values);
}

static bool positive_is_an_order(const recipe *made, int dim) {
  return has_level_name(&made->shown.dims[dim]) &&
         (has_stacked_faces(&made->model->file) ||
          !has_text(marks_of(made, dim), "units", PRESSURES_AND_LENGTHS));
}

/* A coordinate that only counts stays as it is. Any other is reversed with the fields. */
static int flip(recipe *made, int dim, bool as_mapl, failure *why) {
  dataset *shown = &made->shown;
  int c = dataset_coordinate(shown, dim);
  bool counts = is_counter(made, c);
  for (int v = 0, axis; v < shown->variable_count; v++) {
    const dataset_variable *values = &shown->variables[v];
    TRY(in_file(shown->path, variable_axis(values, dim, &axis, why), why));
    if (axis < 0 || (v == c && counts)) continue;
    if (!as_mapl || v == c || mapl_reverses(shown, values, axis) ||
        (!counts && belongs_to_coordinate(marks_of(made, dim), values)))
      reverse(made, v, axis);
    else
      say("%s: \"%s\" keeps its order, as MAPL expects; --flip %s would reverse it too",
          shown->path, values->name, shown->dims[dim].name);
  }
  made->levels_flipped |= has_level_name(&shown->dims[dim]);
  attribute_list *list = c < 0 ? NULL : &shown->variables[c].attributes;
  if (list && has_text(list, "positive", "up down") && (counts || positive_is_an_order(made, dim)))
    attribute_put_text(shown, list, "positive", has_text(list, "positive", "up") ? "down" : "up");
  return CAIRN_OK;
}

/* MAPL takes levels that say nothing to run from the top down, so flipped ones must say "up". */
static void mark_upward(recipe *made, int dim) {
  dataset *shown = &made->shown;
  int c = dataset_coordinate(shown, dim);
  dataset_variable *coordinate =
      c < 0 ? recipe_add_counter(made, dim, CAIRN_F64) : &shown->variables[c];
  if (has_text(&coordinate->attributes, "positive", "up")) return;
  attribute_put_text(shown, &coordinate->attributes, "positive", "up");
  say("%s: \"%s\" gets positive = \"up\", so that MAPL reads the same state; --flip %s would not "
      "add it",
      shown->path, coordinate->name, coordinate->name);
}

/* Whether the input's levels start at the surface. Where no `positive` says, a coordinate may show
 * it: eta, sigma and pressure all fall with height. MAPL misreads that file, and a flip mends it.
 */
static int starts_at_surface(const dataset *file, bool *upward, failure *why) {
  *upward = says_upward(file);
  int lev = dataset_find_dim(file, "lev"), c = lev < 0 ? -1 : dataset_coordinate(file, lev);
  if (c < 0 || deciding_dim(file) >= 0) return CAIRN_OK;
  double levels[2];
  for (int n = 0; n < LENGTH(levels); n++) TRY(number_read(file, c, n, &levels[n], why));
  *upward = levels[0] > levels[1];
  return CAIRN_OK;
}

int recipe_flip_levels(recipe *made, bool *applies, failure *why) {
  bool was_upward;
  TRY(starts_at_surface(&made->model->file, &was_upward, why));
  for (int d = 0; d < made->shown.dim_count; d++) {
    if (!made->shown.dims[d].name || !is_vertical(made, d)) continue;
    *applies = true;
    bool as_mapl = is_mapl_level(made, d);
    TRY(flip(made, d, as_mapl, why));
    if (as_mapl && !was_upward) mark_upward(made, d);
  }
  made->flipped_upward = says_upward(&made->shown);
  return recipe_settle(made, why);
}

int recipe_flip(recipe *made, const char *dim, bool *applies, failure *why) {
  for (int d = 0; d < made->shown.dim_count; d++) {
    if (!made->shown.dims[d].name || strcmp(made->shown.dims[d].name, dim) != 0) continue;
    *applies = true;
    if (is_mapl_level(made, d))
      say("%s: --flip %s can change the state that MAPL reads; --flip-levels keeps it",
          made->shown.path, dim);
    TRY(flip(made, d, false, why));
  }
  made->flipped_upward = says_upward(&made->shown);
  return CAIRN_OK;
}
