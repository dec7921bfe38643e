/* Fits a recipe to a binary file, which holds values and nothing else. */
#include "config/scan.h"
#include "tools/reading/layout.h"
#include "tools/reading/numbers.h"
#include "tools/writing/recipe.h"

#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#define CANNOT_HOLD "%s: format binary cannot hold "

static int refuse_attribute(const recipe *made, const char *owner, const char *name, failure *why) {
  return FAIL(why, CAIRN_ERR_SETTING,
              CANNOT_HOLD "the attribute \"%s:%s\"; to do without, give --drop-attributes%s",
              made->shown.path, owner, name,
              strcmp(owner, "time") ? "" : ", or keep the date with --header");
}

static int match_field(const recipe *made, field *wanted, const char *path, failure *why) {
  const dataset *shown = &made->shown;
  int v = dataset_find(shown, wanted->name);
  if (v < 0)
    return FAIL(why, CAIRN_ERR_MISMATCH, "%s lacks the field \"%s\"; remove that from %s",
                shown->path, wanted->name, path);
  const dataset_variable *values = &shown->variables[v];
  if (!variable_has_shape(values, wanted->rank, wanted->shape) || !values->summable)
    return FAIL(why, CAIRN_ERR_MISMATCH, "%s: the field \"%s\" is %s, but %s in %s; change that",
                shown->path, values->name, shape_format(values->rank, values->shape, " x ").text,
                shape_format(wanted->rank, wanted->shape, " x ").text, path);
  wanted->type = values->type.type;
  if (wanted->type == CAIRN_F32 || wanted->type == CAIRN_F64) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              CANNOT_HOLD "the %s field \"%s\", since a layout describes only reals; use netcdf4",
              shown->path, values->type.name, values->name);
}

/* Whether reading the file by its layout would give this variable back. */
static bool is_implied(const recipe *made, int v) {
  const dataset *shown = &made->shown;
  const dataset_variable *values = &shown->variables[v];
  const filling *fill = &made->fillings[v];
  if (!is_one_of(values->name, "lon lat lev edge time") || values->rank != 1 ||
      dataset_coordinate(shown, values->dims[0]) != v || fill->reversed[0])
    return false;
  variable_route route = implied_coordinate(shown, values->dims[0]);
  return !fill->count ||
         input_counts(fill->portions->from, fill->portions->variable, route.first, route.step);
}

static bool read_date(const dataset *shown, int32_t *date) {
  int v = dataset_find(shown, "time"), read = 0;
  const char *units = v < 0 ? NULL : attribute_text(&shown->variables[v].attributes, "units");
  const char *at = units ? strstr(units, "since") : NULL;
  for (at = at ? at + strcspn(at, DIGITS) : ""; read < DATE_ITEMS; at += *at != 0, read++)
    if (!scan_digits(&at, 1, 4, &date[read])) break;
  return read >= 3;
}

static int choose_style(recipe *made, binary_options options, failure *why) {
  const dataset *shown = &made->shown;
  const attribute_list *own = &shown->groups[0].attributes;
  const dataset_attribute *kept = attribute_find(own, HEADER_ATTRIBUTE);
  binary_style *style = &made->style;
  if (kept && (kept->type.id != NC_INT || kept->count != LENGTH(style->header))) kept = NULL;
  style->big_endian = attribute_find(own, BYTE_ORDER_ATTRIBUTE) != NULL;
  style->has_header = (kept || options.header) && !options.no_header;
  if (kept) memcpy(style->header, kept->values, sizeof style->header);
  /* The time's units come first, since it is those that users edit. */
  int32_t date[DATE_ITEMS] = {0};
  bool dated = read_date(shown, date);
  if (dated) memcpy(style->header, date, sizeof date);
  if (kept || !style->has_header) return CAIRN_OK;
  style->header[DATE_ITEMS] = (int32_t)dataset_length(shown, "lon");
  style->header[DATE_ITEMS + 1] = (int32_t)dataset_length(shown, "lat");
  style->header[DATE_ITEMS + 2] =
      (int32_t)MAX(dataset_length(shown, "lev"), dataset_length(shown, "edge") - 1);
  if (dated) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: --header needs a date; give the variable \"time\" units such as \"minutes since "
              "2019-07-01 00:00:00\"",
              shown->path);
}

static bool holds_attribute(const recipe *made, const dataset_variable *values, bool implied,
                            const char *name, binary_options options) {
  if (!options.layout) return false;
  if (implied && !strcmp(values->name, "time") && !strcmp(name, "units"))
    return made->style.has_header || options.no_header ||
           !read_date(&made->shown, (int32_t[DATE_ITEMS]){0});
  return is_one_of(name, "long_name units") ||
         (implied && is_one_of(name, "standard_name positive coordinate formulaTerms"));
}

static int check_variable(recipe *made, int v, binary_options options, failure *why) {
  const dataset_variable *values = &made->shown.variables[v];
  const char *path = made->shown.path;
  bool implied = names_find(&made->layout.field_names, values->name) < 0;
  if (implied && !is_implied(made, v))
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: the field \"%s\" is not in %s; add it there, or leave it out with --drop",
                path, values->name, options.layout);
  encoding how = encoding_of(values);
  if (is_packed(&how))
    return FAIL(why, CAIRN_ERR_SETTING,
                CANNOT_HOLD "the scale_factor or add_offset of \"%s\"; unpack it first (ncpdq -U)",
                path, values->name);
  if (recipe_takes_unwritten(made, v))
    return FAIL(why, CAIRN_ERR_SETTING,
                CANNOT_HOLD
                "\"%s\", some of whose values were never written; leave it out with --drop",
                path, values->name);
  made->fillings[v].dropped = implied;
  for (int n = 0; !options.drop_attributes && n < values->attributes.count; n++)
    if (!holds_attribute(made, values, implied, values->attributes.items[n].name, options))
      return refuse_attribute(made, values->name, values->attributes.items[n].name, why);
  return CAIRN_OK;
}

static int take_layout(recipe *made, const char *path, failure *why) {
  layout given;
  int code = layout_load(&given, path, why);
  made->layout = given.schema;
  attributes_free(&given.attributes);
  for (int f = 0; !code && f < made->layout.field_count; f++)
    code = match_field(made, &made->layout.fields[f], path, why);
  return code;
}

static int make_layout(recipe *made, failure *why) {
  const dataset *shown = &made->shown;
  for (int v = 0; v < shown->variable_count; v++) {
    const dataset_variable *values = &shown->variables[v];
    const char *dims[MAX_DIMS];
    for (int d = 0; d < values->rank; d++) dims[d] = shown->dims[values->dims[d]].name;
    int code = schema_add_shaped(&made->layout, values->name, values->type.type, values->rank, dims,
                                 values->shape, why);
    TRY(in_file(shown->path, code, why));
  }
  return CAIRN_OK;
}

/* MAPL takes a binary file's levels to run from the top down, and so does a set's cube. */
static int check_direction(const recipe *made, failure *why) {
  if (!recipe_is_upward(made)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              CANNOT_HOLD "levels with \"positive\" = \"up\"; %s --flip-levels", made->shown.path,
              made->levels_flipped ? "leave out" : "give");
}

int recipe_lay_out(recipe *made, binary_options options, failure *why) {
  if (options.layout || has_stacked_faces(&made->model->file)) TRY(check_direction(made, why));
  TRY(options.layout ? take_layout(made, options.layout, why) : make_layout(made, why));
  if (options.layout) TRY(choose_style(made, options, why));
  for (int v = 0; v < made->shown.variable_count; v++) TRY(check_variable(made, v, options, why));
  const attribute_list *own = &made->shown.groups[0].attributes;
  for (int n = 0; !options.drop_attributes && n < own->count; n++)
    if (!is_one_of(own->items[n].name,
                   HEADER_ATTRIBUTE " " BYTE_ORDER_ATTRIBUTE " " STEP_ATTRIBUTE " " DATE_ATTRIBUTE))
      return refuse_attribute(made, "", own->items[n].name, why);
  return recipe_settle(made, why);
}
