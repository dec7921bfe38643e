/* Reverses dimensions, and keeps `positive` true.
 *
 * That attribute has two meanings. In CF it is the way in which a coordinate's values grow, which a
 * flip does not change. To MAPL and GEOS-Chem it is the order of the levels, which a flip does. */
#include "config/scan.h"
#include "tools/reading/numbers.h"
#include "tools/writing/spec.h"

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
static const attribute_list *marks_of(const output_spec *spec, int dim) {
  static const attribute_list none;
  const datafile *file = &spec->base->file;
  int c = dim < file->dim_count ? datafile_coordinate(file, dim) : -1;
  return c < 0 ? &none : &file->variables[c].attributes;
}

static bool is_vertical(const output_spec *spec, int dim) {
  const attribute_list *marks = marks_of(spec, dim);
  return is_one_of(spec->header.dims[dim].name, "lev edge ilev") || has_text(marks, "axis", "Z") ||
         has_text(marks, "cartesian_axis", "Z") || has_text(marks, "positive", "up down");
}

static bool is_counter(const output_spec *spec, int v) {
  const value_map *map = v < 0 ? NULL : &spec->value_maps[v];
  return map && (!map->count || input_counts(map->boxes->from, map->boxes->variable, 1, 1));
}

/* ---- What MAPL reads ---- */

static bool has_level_name(const datafile_dim *axis) {
  return axis->name && !axis->group && (strstr(axis->name, "lev") || strstr(axis->name, "edge"));
}

/* The dimension whose `positive` MAPL believes, or -1. It looks in alphabetical order. */
static int deciding_dim(const datafile *file) {
  int first = -1;
  for (int d = 0; d < file->dim_count; d++) {
    int c = has_level_name(&file->dims[d]) ? datafile_coordinate(file, d) : -1;
    if (c >= 0 && attribute_text(&file->variables[c].attributes, "positive") &&
        (first < 0 || strcmp(file->dims[d].name, file->dims[first].name) < 0))
      first = d;
  }
  return first;
}

static bool says_upward(const datafile *file) {
  int dim = deciding_dim(file);
  return dim >= 0 &&
         has_text(&file->variables[datafile_coordinate(file, dim)].attributes, "positive", "up");
}

static bool is_mapl_level(const output_spec *spec, int dim) {
  return is_one_of(spec->header.dims[dim].name, "lev edge") &&
         (has_stacked_faces(&spec->base->file) ||
          attribute_find(marks_of(spec, dim), "formulaTerms"));
}

/* MAPL reads the first index of such a dimension, as if the field did not have it. */
static bool is_time(const datafile_dim *axis) {
  return axis->unlimited || is_one_of(axis->name, "time") ||
         (axis->length == 1 && !strstr(axis->name, "unknown_dim"));
}

/* The only shape that MAPL turns over, whatever `positive` says. */
static bool mapl_reverses(const datafile *header, const datafile_variable *values, int axis) {
  for (int d = 0; d < axis; d++)
    if (!is_time(&header->dims[values->dims[d]])) return false;
  int after = values->rank - axis - 1;
  return (after == 2 || after == 3) &&
         is_one_of(header->dims[values->dims[axis + 1]].name, after == 2 ? "lat" : "nf");
}

static bool has_level_fields(const output_spec *spec) {
  for (int d = 0; d < spec->header.dim_count; d++)
    if (spec->header.dims[d].name && d < spec->base->file.dim_count &&
        has_level_name(&spec->base->file.dims[d]) && spec_uses_dim(spec, d))
      return true;
  return false;
}

bool spec_is_upward(const output_spec *spec) {
  bool upward = spec->levels_flipped ? spec->flipped_upward : says_upward(&spec->base->file);
  return upward && has_level_fields(spec);
}

bool spec_hides_direction(const output_spec *spec) {
  return spec_is_upward(spec) && !says_upward(&spec->header);
}

/* ---- Flipping ---- */

/* Such as hyam, or lev_bnds: it describes the coordinate, and so keeps in step with it. */
static bool belongs_to_coordinate(const attribute_list *marks, const datafile_variable *values) {
  const char *terms = attribute_text(marks, "formula_terms");
  const char *bounds = attribute_text(marks, "bounds");
  return (terms && is_one_of(values->name, terms)) || (bounds && !strcmp(values->name, bounds));
}

/* FMS's checksum is a sum, but of 8-byte words, so narrower values may be added in pairs. Along
 * other axes than the levels, it may leave out an edge or be one for each time. */
static void reverse(output_spec *spec, int v, int axis) {
  datafile_variable *values = &spec->header.variables[v];
  spec->value_maps[v].reversed[axis] ^= true;
  if (values->type.size != 8 || !is_vertical(spec, values->dims[axis]))
    spec_drop_fms_checksum(spec, values);
}

static bool positive_is_an_order(const output_spec *spec, int dim) {
  return has_level_name(&spec->header.dims[dim]) &&
         (has_stacked_faces(&spec->base->file) ||
          !has_text(marks_of(spec, dim), "units", PRESSURES_AND_LENGTHS));
}

/* A coordinate that only counts stays as it is. Any other is reversed with the fields. */
static int flip(output_spec *spec, int dim, bool as_mapl, failure *why) {
  datafile *header = &spec->header;
  int c = datafile_coordinate(header, dim);
  bool counts = is_counter(spec, c);
  for (int v = 0, axis; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    TRY(in_file(header->path, variable_axis(values, dim, &axis, why), why));
    if (axis < 0 || (v == c && counts)) continue;
    if (!as_mapl || v == c || mapl_reverses(header, values, axis) ||
        (!counts && belongs_to_coordinate(marks_of(spec, dim), values)))
      reverse(spec, v, axis);
    else
      say("%s: \"%s\" keeps its order, as MAPL expects; --flip %s would reverse it too",
          header->path, values->name, header->dims[dim].name);
  }
  spec->levels_flipped |= has_level_name(&header->dims[dim]);
  attribute_list *list = c < 0 ? NULL : &header->variables[c].attributes;
  if (list && has_text(list, "positive", "up down") && (counts || positive_is_an_order(spec, dim)))
    attribute_put_text(header, list, "positive", has_text(list, "positive", "up") ? "down" : "up");
  return CAIRN_OK;
}

/* MAPL takes levels that say nothing to run from the top down, so flipped ones must say "up". */
static void mark_upward(output_spec *spec, int dim) {
  datafile *header = &spec->header;
  int c = datafile_coordinate(header, dim);
  datafile_variable *coordinate =
      c < 0 ? spec_add_counter(spec, dim, CAIRN_F64) : &header->variables[c];
  if (has_text(&coordinate->attributes, "positive", "up")) return;
  attribute_put_text(header, &coordinate->attributes, "positive", "up");
  say("%s: \"%s\" gets positive = \"up\", so that MAPL reads the same state; --flip %s would not "
      "add it",
      header->path, coordinate->name, coordinate->name);
}

/* Whether the input's levels start at the surface. Where no `positive` says, a coordinate may show
 * it: eta, sigma and pressure all fall with height. MAPL misreads that file, and a flip repairs it.
 */
static int starts_at_surface(const datafile *file, bool *upward, failure *why) {
  *upward = says_upward(file);
  int lev = datafile_find_dim(file, "lev"), c = lev < 0 ? -1 : datafile_coordinate(file, lev);
  if (c < 0 || deciding_dim(file) >= 0) return CAIRN_OK;
  double levels[2];
  for (int n = 0; n < LENGTH(levels); n++) TRY(number_read(file, c, n, &levels[n], why));
  *upward = levels[0] > levels[1];
  return CAIRN_OK;
}

int spec_flip_levels(output_spec *spec, bool *applies, failure *why) {
  bool was_upward;
  TRY(starts_at_surface(&spec->base->file, &was_upward, why));
  for (int d = 0; d < spec->header.dim_count; d++) {
    if (!spec->header.dims[d].name || !is_vertical(spec, d)) continue;
    *applies = true;
    bool as_mapl = is_mapl_level(spec, d);
    TRY(flip(spec, d, as_mapl, why));
    if (as_mapl && !was_upward) mark_upward(spec, d);
  }
  spec->flipped_upward = says_upward(&spec->header);
  return spec_refresh(spec, why);
}

int spec_flip(output_spec *spec, const char *dim, bool *applies, failure *why) {
  for (int d = 0; d < spec->header.dim_count; d++) {
    if (!spec->header.dims[d].name || strcmp(spec->header.dims[d].name, dim) != 0) continue;
    *applies = true;
    if (is_mapl_level(spec, d))
      say("%s: --flip %s can change the state that MAPL reads; --flip-levels keeps it",
          spec->header.path, dim);
    TRY(flip(spec, d, false, why));
  }
  spec->flipped_upward = says_upward(&spec->header);
  return CAIRN_OK;
}
