/* Fits a spec to a binary file, which holds values and nothing else. */
#include "config/scan.h"
#include "tools/reading/layout.h"
#include "tools/reading/numbers.h"
#include "tools/writing/spec.h"

#include <stdio.h>
#include <string.h>

#define CANNOT_HOLD "%s: format binary cannot hold "

static int refuse_attribute(const output_spec *spec, const char *owner, const char *name,
                            failure *why) {
  return FAIL(why, CAIRN_ERR_SETTING,
              CANNOT_HOLD "the attribute \"%s:%s\"; to do without, give --drop-attributes%s",
              spec->header.path, owner, name,
              strcmp(owner, "time") ? "" : ", or keep the date with --header");
}

static int match_field(const output_spec *spec, field *wanted, const char *path, failure *why) {
  const datafile *header = &spec->header;
  int v = datafile_find(header, wanted->name);
  if (v < 0)
    return FAIL(why, CAIRN_ERR_MISMATCH, "%s lacks the field \"%s\"; remove that from %s",
                header->path, wanted->name, path);
  const datafile_variable *values = &header->variables[v];
  if (!variable_has_shape(values, wanted->rank, wanted->shape) || !values->summable)
    return FAIL(why, CAIRN_ERR_MISMATCH, "%s: the field \"%s\" is %s, but %s in %s; change that",
                header->path, values->name, shape_format(values->rank, values->shape, " x ").text,
                shape_format(wanted->rank, wanted->shape, " x ").text, path);
  wanted->type = values->type.type;
  if (wanted->type == CAIRN_F32 || wanted->type == CAIRN_F64) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              CANNOT_HOLD "the %s field \"%s\", since a layout describes only reals; use netcdf4",
              header->path, values->type.name, values->name);
}

/* Whether reading the file by its layout would give this variable back. */
static bool is_implied(const output_spec *spec, int v) {
  const datafile *header = &spec->header;
  const datafile_variable *values = &header->variables[v];
  const value_map *map = &spec->value_maps[v];
  if (!is_one_of(values->name, "lon lat lev edge time") || values->rank != 1 ||
      datafile_coordinate(header, values->dims[0]) != v || map->reversed[0])
    return false;
  even_steps steps = binary_implied_coordinate(header, values->dims[0]);
  return !map->count ||
         input_counts(map->boxes->from, map->boxes->variable, steps.first, steps.step);
}

static bool read_date(const datafile *header, int32_t *date) {
  int v = datafile_find(header, "time"), read = 0;
  const char *units = v < 0 ? NULL : attribute_text(&header->variables[v].attributes, "units");
  const char *at = units ? strstr(units, "since") : NULL;
  for (at = at ? at + strcspn(at, DIGITS) : ""; read < DATE_ITEMS; at += *at != 0, read++)
    if (!scan_digits(&at, 1, 4, &date[read])) break;
  return read >= 3;
}

static int choose_style(output_spec *spec, binary_options options, failure *why) {
  const datafile *header = &spec->header;
  const attribute_list *own = &header->groups[0].attributes;
  const datafile_attribute *kept = attribute_find(own, HEADER_ATTRIBUTE);
  binary_style *style = &spec->header.style;
  if (kept && (kept->type.type != CAIRN_I32 || kept->count != LENGTH(style->header))) kept = NULL;
  style->big_endian = attribute_find(own, BYTE_ORDER_ATTRIBUTE) != NULL;
  style->has_header = (kept || options.header) && !options.no_header;
  if (kept) memcpy(style->header, kept->values, sizeof style->header);
  /* The time's units come first, since it is those that users edit. */
  int32_t date[DATE_ITEMS] = {0};
  bool dated = read_date(header, date);
  if (dated) memcpy(style->header, date, sizeof date);
  if (kept || !style->has_header) return CAIRN_OK;
  style->header[DATE_ITEMS] = (int32_t)datafile_length(header, "lon");
  style->header[DATE_ITEMS + 1] = (int32_t)datafile_length(header, "lat");
  style->header[DATE_ITEMS + 2] =
      (int32_t)MAX(datafile_length(header, "lev"), datafile_length(header, "edge") - 1);
  if (dated) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: --header needs a date; give the variable \"time\" units such as \"minutes since "
              "2019-07-01 00:00:00\"",
              header->path);
}

static bool holds_attribute(const output_spec *spec, const datafile_variable *values, bool implied,
                            const char *name, binary_options options) {
  if (!options.layout) return false;
  if (implied && !strcmp(values->name, "time") && !strcmp(name, "units"))
    return spec->header.style.has_header || options.no_header ||
           !read_date(&spec->header, (int32_t[DATE_ITEMS]){0});
  return is_one_of(name, "long_name units") ||
         (implied && is_one_of(name, "standard_name positive coordinate formulaTerms"));
}

static int check_variable(output_spec *spec, int v, binary_options options, failure *why) {
  const datafile_variable *values = &spec->header.variables[v];
  const char *path = spec->header.path;
  bool implied = names_find(&spec->layout.field_names, values->name) < 0;
  if (implied && !is_implied(spec, v))
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: the field \"%s\" is not in %s; add it there, or leave it out with --drop",
                path, values->name, options.layout);
  encoding how = encoding_of(values);
  if (is_packed(&how))
    return FAIL(why, CAIRN_ERR_SETTING,
                CANNOT_HOLD "the scale_factor or add_offset of \"%s\"; unpack it first (ncpdq -U)",
                path, values->name);
  if (spec_takes_unwritten(spec, v))
    return FAIL(why, CAIRN_ERR_SETTING,
                CANNOT_HOLD
                "\"%s\", some of whose values were never written; leave it out with --drop",
                path, values->name);
  spec->value_maps[v].dropped = implied;
  for (int n = 0; !options.drop_attributes && n < values->attributes.count; n++)
    if (!holds_attribute(spec, values, implied, values->attributes.items[n].name, options))
      return refuse_attribute(spec, values->name, values->attributes.items[n].name, why);
  return CAIRN_OK;
}

static int take_layout(output_spec *spec, const char *path, failure *why) {
  binary_layout given;
  int code = layout_load(&given, path, why);
  spec->layout = given.schema;
  attributes_free(&given.attributes);
  for (int f = 0; !code && f < spec->layout.field_count; f++)
    code = match_field(spec, &spec->layout.fields[f], path, why);
  return code;
}

static int make_layout(output_spec *spec, failure *why) {
  const datafile *header = &spec->header;
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    const char *dims[MAX_DIMS];
    for (int d = 0; d < values->rank; d++) dims[d] = header->dims[values->dims[d]].name;
    int code = schema_add_shaped(&spec->layout, values->name, values->type.type, values->rank, dims,
                                 values->shape, why);
    TRY(in_file(header->path, code, why));
  }
  return CAIRN_OK;
}

/* MAPL takes a binary file's levels to run from the top down, and so does a set's cube. */
static int check_direction(const output_spec *spec, failure *why) {
  if (!spec_is_upward(spec)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              CANNOT_HOLD "levels with \"positive\" = \"up\"; %s --flip-levels", spec->header.path,
              spec->levels_flipped ? "leave out" : "give");
}

int spec_lay_out(output_spec *spec, binary_options options, failure *why) {
  if (options.layout || has_stacked_faces(&spec->base->file)) TRY(check_direction(spec, why));
  TRY(options.layout ? take_layout(spec, options.layout, why) : make_layout(spec, why));
  spec->header.layout = &spec->layout;
  if (options.layout) TRY(choose_style(spec, options, why));
  for (int v = 0; v < spec->header.variable_count; v++) TRY(check_variable(spec, v, options, why));
  const attribute_list *own = &spec->header.groups[0].attributes;
  for (int n = 0; !options.drop_attributes && n < own->count; n++)
    if (!is_one_of(own->items[n].name,
                   HEADER_ATTRIBUTE " " BYTE_ORDER_ATTRIBUTE " " STEP_ATTRIBUTE " " DATE_ATTRIBUTE))
      return refuse_attribute(spec, "", own->items[n].name, why);
  return spec_refresh(spec, why);
}
