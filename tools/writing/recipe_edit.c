/* Changes of names, precision and the order of levels. */
#include "common/values.h"
#include "config/scan.h"
#include "tools/writing/recipe.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Names ---- */

static char *renamed(dataset *shown, const char *path, const char *name) {
  return dataset_keep(shown, text_format("%.*s%s", (int)(basename(path) - path), path, name));
}

/* Names are looked up in the input, so that two can be swapped. */
static int rename_one(recipe *made, const dataset_dim *old_dims, char *old, bool *applies,
                      failure *why) {
  dataset *shown = &made->shown;
  char *name = strchr(old, '=');
  if (!name) return FAIL(why, CAIRN_ERR_USAGE, "--rename %s: write it as OLD=NEW", old);
  *name++ = '\0';
  TRY(name_check("field", name, why));
  int v = dataset_find(shown, old);
  if (v >= 0) shown->variables[v].name = renamed(shown, old, name);
  *applies |= v >= 0;
  for (int d = 0; d < shown->dim_count; d++) {
    if (!old_dims[d].name) continue;
    char *path = name_in_group(shown, old_dims[d].group, old_dims[d].name);
    if (!strcmp(path, old)) {
      shown->dims[d].name = dataset_keep(shown, text_copy(name));
      *applies = true;
    }
    free(path);
  }
  return CAIRN_OK;
}

static int check_each_once(const word_list *pairs, failure *why) {
  for (int n = 0; n < pairs->count; n++) {
    int length = (int)strcspn(pairs->items[n], "=");
    for (int m = 0; m < n; m++)
      if (!strncmp(pairs->items[m], pairs->items[n], length + 1))
        return FAIL(why, CAIRN_ERR_USAGE, "--rename has \"%.*s\" twice; give it one new name",
                    length, pairs->items[n]);
  }
  return CAIRN_OK;
}

int recipe_rename(recipe *made, const word_list *pairs, bool *applies, failure *why) {
  TRY(check_each_once(pairs, why));
  dataset *shown = &made->shown;
  const dataset_dim *old_dims =
      dataset_keep(shown, duplicate(shown->dims, shown->dim_count * sizeof(dataset_dim)));
  for (int n = 0; n < pairs->count; n++)
    TRY(rename_one(made, old_dims, dataset_keep(shown, text_copy(pairs->items[n])), &applies[n],
                   why));
  return recipe_settle(made, why);
}

/* ---- Precision ---- */

/* These attributes are compared with the values, so they have the same type. */
static int convert_attributes(dataset *shown, dataset_variable *values, cairn_type type,
                              failure *why) {
  for (int n = 0; n < values->attributes.count; n++) {
    dataset_attribute item = values->attributes.items[n];
    if (item.type.id != values->type.id ||
        !is_one_of(item.name, "_FillValue missing_value fmissing_value valid_min valid_max "
                              "valid_range actual_range vmin vmax"))
      continue;
    char *converted = dataset_keep(shown, allocate(item.count, WIDEST_TYPE));
    memcpy(converted, item.values, item.count * item.type.size);
    if (!values_convert(converted, item.count, item.type.type, type))
      return FAIL(why, CAIRN_ERR_MISMATCH,
                  "%s: %s cannot hold the attribute \"%s:%s\"; change it, or keep the precision",
                  shown->path, type_name(type), values->name, item.name);
    attribute_put(shown, &values->attributes, item.name, type, item.count, converted);
  }
  return CAIRN_OK;
}

int recipe_set_precision(recipe *made, cairn_type type, failure *why) {
  dataset *shown = &made->shown;
  bool had_sums = false;
  for (int v = 0; v < shown->variable_count; v++) {
    dataset_variable *values = &shown->variables[v];
    /* In float32, a time or a coordinate could stop being distinct from the next. */
    if (values->type.type != (type == CAIRN_F32 ? CAIRN_F64 : CAIRN_F32) ||
        (values->rank == 1 && dataset_coordinate(shown, values->dims[0]) == v))
      continue;
    TRY(convert_attributes(shown, values, type, why));
    values->type = plain_type(type);
    if (!attribute_text(&values->attributes, "checksum")) continue;
    attribute_remove(shown, &values->attributes, "checksum");
    had_sums = true;
  }
  if (had_sums)
    say("%s: FMS's \"checksum\" attributes are left out, since the new values would fail them",
        shown->path);
  return recipe_settle(made, why);
}

/* ---- Levels ---- */

static bool has_text(const attribute_list *list, const char *name, const char *words) {
  const char *text = attribute_text(list, name);
  return text && is_one_of(text, words);
}

static bool is_vertical(const dataset *shown, int dim) {
  int c = dataset_coordinate(shown, dim);
  const attribute_list *list = c < 0 ? &(attribute_list){0} : &shown->variables[c].attributes;
  return is_one_of(shown->dims[dim].name, "lev edge ilev") || has_text(list, "axis", "Z") ||
         has_text(list, "cartesian_axis", "Z") || has_text(list, "positive", "up down");
}

static bool is_counter(const recipe *made, int v) {
  const portion *from = v < 0 ? NULL : made->fillings[v].portions;
  return from && input_counts(from->from, from->variable, 1, 1);
}

/* The only shape that MAPL turns over, whatever `positive` says. */
static bool mapl_reverses(const dataset *shown, const dataset_variable *values, int axis) {
  const char *next = axis + 1 < values->rank ? shown->dims[values->dims[axis + 1]].name : "";
  return is_one_of(next, "lat nf") && shape_volume(axis, values->shape) == 1;
}

static bool is_mapl_level(const recipe *made, int dim) {
  const dataset *shown = &made->shown;
  int c = dataset_coordinate(shown, dim);
  return is_one_of(shown->dims[dim].name, "lev edge") && is_counter(made, c) &&
         attribute_find(&shown->variables[c].attributes, "formulaTerms");
}

/* A coordinate that only counts stays as it is, so its `positive` changes instead. Any other is
 * reversed with the fields, and keeps its meaning. */
static int flip(recipe *made, int dim, bool as_mapl, failure *why) {
  dataset *shown = &made->shown;
  int c = dataset_coordinate(shown, dim);
  bool counts = is_counter(made, c);
  for (int v = 0, axis; v < shown->variable_count; v++) {
    TRY(in_file(shown->path, variable_axis(&shown->variables[v], dim, &axis, why), why));
    if (axis < 0 || (v == c && counts)) continue;
    if (!as_mapl || mapl_reverses(shown, &shown->variables[v], axis))
      made->fillings[v].reversed[axis] ^= true;
    else
      say("%s: \"%s\" keeps its order, as MAPL expects; --flip %s would reverse it too",
          shown->path, shown->variables[v].name, shown->dims[dim].name);
  }
  attribute_list *list = counts ? &shown->variables[c].attributes : NULL;
  if (list && has_text(list, "positive", "up down"))
    attribute_put_text(shown, list, "positive", has_text(list, "positive", "up") ? "down" : "up");
  return CAIRN_OK;
}

int recipe_flip_levels(recipe *made, bool *applies, failure *why) {
  for (int d = 0; d < made->shown.dim_count; d++) {
    if (!made->shown.dims[d].name || !is_vertical(&made->shown, d)) continue;
    *applies = true;
    TRY(flip(made, d, is_mapl_level(made, d), why));
  }
  return CAIRN_OK;
}

int recipe_flip(recipe *made, const char *dim, bool *applies, failure *why) {
  for (int d = 0; d < made->shown.dim_count; d++) {
    if (!made->shown.dims[d].name || strcmp(made->shown.dims[d].name, dim) != 0) continue;
    *applies = true;
    TRY(flip(made, d, false, why));
  }
  return CAIRN_OK;
}
