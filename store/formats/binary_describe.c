/* Describes a binary file: as its set lists it, or by a layout, as MAPL would write it in netCDF.
 */
#include "store/files/access.h"
#include "store/formats/binary.h"

#include <stdio.h>
#include <string.h>

void binary_layout_free(binary_layout *loaded) {
  attributes_free(&loaded->attributes);
  schema_free(&loaded->schema);
}

static datafile_variable *add_variable(datafile *file, const char *name, cairn_type type, int rank,
                                       const int *dims, bool implied) {
  int count = file->variable_count;
  *APPEND(file->access->routes, count) = (variable_route){.implied = implied};
  return datafile_add_variable(file, &(datafile_variable){.name = (char *)name,
                                                          .type = plain_type(type),
                                                          .dim_count = rank,
                                                          .dims = (int *)dims,
                                                          .filters = "none",
                                                          .no_fill = true});
}

static void add_dims(datafile *file, const schema *state) {
  datafile_add_root(file);
  for (int d = 0; d < state->dim_count; d++)
    datafile_add_dim(file, state->dims[d].name, 0, state->dims[d].length, false);
}

static void add_fields(datafile *file, const schema *state) {
  for (int f = 0; f < state->field_count; f++) {
    const field *values = &state->fields[f];
    schema_copy_field(&file->access->layout, state, f);
    add_variable(file, values->name, values->type, values->rank, values->dims, false);
  }
}

static bool is_cube(const datafile *file) {
  int64_t lon = datafile_length(file, "lon"), lat = datafile_length(file, "lat");
  return !lon || !lat || lat == 6 * lon;
}

/* Coordinates count from 1, apart from time, and the degrees of a grid that is not a cube. */
even_steps binary_implied_coordinate(const datafile *file, int dim) {
  const datafile_dim *axis = &file->dims[dim];
  even_steps steps = {.first = 1, .step = 1};
  if (!strcmp(axis->name, "time")) steps.first = 0;
  if (is_cube(file)) return steps;
  if (!strcmp(axis->name, "lon")) {
    steps.first = -180;
    steps.step = 360.0 / (double)axis->length;
  } else if (!strcmp(axis->name, "lat")) {
    steps.first = axis->length > 1 ? -90 : 0;
    steps.step = 180.0 / (double)MAX(axis->length - 1, 1);
  }
  return steps;
}

int binary_read_implied(const datafile *file, int variable, const box *part, char *values,
                        failure *why) {
  (void)why;
  even_steps steps = binary_implied_coordinate(file, file->variables[variable].dims[0]);
  for (int64_t i = 0; i < part->count[0]; i++)
    ((double *)(void *)values)[i] = steps.first + steps.step * (double)(part->start[0] + i);
  return CAIRN_OK;
}

static void add_coordinates(datafile *file, const schema *state, const binary_style *style) {
  static const char *const texts[][3] = {{"lon", "degrees_east", "Longitude"},
                                         {"lat", "degrees_north", "Latitude"},
                                         {"lev", "layer", "sigma at layer midpoints"},
                                         {"edge", "level", "sigma at layer edges"},
                                         {"time", NULL, NULL}};
  const int32_t *date = style->header;
  char since[96] = "minutes";
  if (date[1])
    snprintf(since, sizeof since, "minutes since %04d-%02d-%02d %02d:%02d:%02d", date[0], date[1],
             date[2], date[3], date[4], date[5]);
  for (int n = 0; n < LENGTH(texts); n++) {
    const char *name = texts[n][0];
    int d = datafile_find_dim(file, name);
    if (d < 0 || names_find(&state->field_names, name) >= 0) continue;
    attribute_list *list = &add_variable(file, name, CAIRN_F64, 1, &d, true)->attributes;
    attribute_put_text(file, list, "units", texts[n][1] ? texts[n][1] : since);
    if (texts[n][2]) attribute_put_text(file, list, "long_name", texts[n][2]);
    if (strcmp(name, "lev") != 0 && strcmp(name, "edge") != 0) continue;
    attribute_put_text(file, list, "standard_name", "atmosphere_hybrid_sigma_pressure_coordinate");
    attribute_put_text(file, list, "positive", "down");
    attribute_put_text(file, list, "coordinate", "eta");
    attribute_put_text(file, list, "formulaTerms", "ap: ak b: bk ps: ps p0: p00");
  }
}

/* The library's own errors speak of a model. */
static int check_fit(const disk_file *disk, const schema *state, const char *path, failure *why) {
  void *reader;
  int code = binary_reader.open(disk, state, &reader, why);
  binary_reader.close(reader);
  const char *remedy = code == CAIRN_ERR_MISMATCH ? strrchr(why->message, ';') : NULL;
  if (!remedy) return code;
  return FAIL(why, code, "%.*s; check the dimensions and the list of variables in %s",
              (int)(remedy - why->message), why->message, path);
}

static int describe_by_layout(datafile *file, const disk_file *disk, binary_layout *given,
                              const char *path, failure *why) {
  binary_style style;
  binary_detect_style(disk, &given->schema, &style);
  TRY(check_fit(disk, &given->schema, path, why));
  add_dims(file, &given->schema);
  add_coordinates(file, &given->schema, &style);
  int first = file->variable_count;
  add_fields(file, &given->schema);
  for (int n = 0; n < given->attributes.count; n++) {
    const attribute *item = &given->attributes.items[n];
    attribute_put(file, &file->variables[first + item->field].attributes, item->name, item->type,
                  item->count, item->values);
  }
  attribute_list *own = &file->groups[0].attributes;
  if (style.has_header)
    attribute_put(file, own, HEADER_ATTRIBUTE, CAIRN_I32, LENGTH(style.header), style.header);
  if (style.big_endian) attribute_put_text(file, own, BYTE_ORDER_ATTRIBUTE, "big");
  return CAIRN_OK;
}

int binary_describe_file(datafile *file, const datafile_options *options, failure *why) {
  file->format = &binary_format;
  file->layout = &file->access->layout;
  if (options->listed && options->listed->layout.field_count) {
    add_dims(file, &options->listed->layout);
    add_fields(file, &options->listed->layout);
    return CAIRN_OK;
  }
  if (!options->layout)
    return FAIL(why, CAIRN_ERR_USAGE,
                "a binary file says nothing of what it holds; give its --layout, or its set");
  binary_layout given;
  int code = options->load_layout(&given, options->layout, why);
  if (!code) code = describe_by_layout(file, &file->access->disk, &given, options->layout, why);
  binary_layout_free(&given);
  return code;
}
