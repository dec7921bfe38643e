#include "tools/writing/spec.h"

#include <stdlib.h>
#include <string.h>

static value_map *add_variable(output_spec *spec, const datafile_variable *values) {
  int count = spec->header.variable_count;
  datafile_add_variable(&spec->header, values);
  return APPEND(spec->value_maps, count);
}

void spec_copy(output_spec *out, input *from) {
  const datafile *file = &from->file;
  *out = (output_spec){.base = from,
                       .header = {.path = file->path,
                                  .classic_model = file->classic_model,
                                  .types_from = file->types_from}};
  for (int g = 0; g < file->group_count; g++)
    *APPEND(out->header.groups, out->header.group_count) = file->groups[g];
  for (int d = 0; d < file->dim_count; d++)
    *APPEND(out->header.dims, out->header.dim_count) = file->dims[d];
  for (int v = 0; v < file->variable_count; v++) {
    const datafile_variable *values = &file->variables[v];
    value_map *map = add_variable(out, values);
    input_box *all = APPEND(map->boxes, map->count);
    *all = (input_box){from, v, .region.rank = values->rank};
    memcpy(all->region.count, values->shape, sizeof values->shape);
    for (int d = 0; d < MAX_DIMS; d++) map->axes[d] = d;
  }
}

void spec_free(output_spec *spec) {
  for (int v = 0; v < spec->header.variable_count; v++) free(spec->value_maps[v].boxes);
  free(spec->value_maps);
  schema_free(&spec->layout);
  datafile_free(&spec->header);
}

datafile_variable *spec_add_counter(output_spec *spec, int dim, cairn_type type) {
  add_variable(spec, &(datafile_variable){.name = spec->header.dims[dim].name,
                                          .type = plain_type(type),
                                          .dim_count = 1,
                                          .dims = &dim});
  return &spec->header.variables[spec->header.variable_count - 1];
}

/* The boxes follow a compressed input's, so that each of its chunks is inflated once. */
static void follow_chunks(datafile_variable *values, const value_map *map) {
  if (!map->count) return;
  const datafile_variable *read = &map->boxes->from->file.variables[map->boxes->variable];
  int64_t chunk[MAX_DIMS] = {1, 1, 1, 1, 1, 1, 1};
  for (int d = 0; d < read->rank; d++)
    if (map->axes[d] >= 0) chunk[map->axes[d]] = read->box_shape[d];
  if (read->compression && read->type.plain)
    choose_box_shape(values->rank, values->shape, chunk, values->type.size, values->box_shape);
}

void spec_drop_fms_checksum(output_spec *spec, datafile_variable *values) {
  if (!attribute_text(&values->attributes, FMS_CHECKSUM)) return;
  attribute_remove(&spec->header, &values->attributes, FMS_CHECKSUM);
  if (!spec->dropped_fms_checksums)
    say("%s: FMS's \"" FMS_CHECKSUM
        "\" attributes are left out where the new values could fail them",
        spec->header.path);
  spec->dropped_fms_checksums = true;
}

static int refuse_duplicate(const output_spec *spec, const char *kind, const char *name,
                            failure *why) {
  return FAIL(why, CAIRN_ERR_USAGE, "%s: two %ss would be named \"%s\"; rename one of them",
              spec->header.path, kind, name);
}

static int check_dim_names(const output_spec *spec, failure *why) {
  names seen = {0};
  int code = CAIRN_OK;
  for (int d = 0; !code && d < spec->header.dim_count; d++) {
    const datafile_dim *axis = &spec->header.dims[d];
    if (!axis->name) continue;
    char *key = text_format("%d/%s", axis->group, axis->name);
    if (names_find(&seen, key) >= 0) code = refuse_duplicate(spec, "dimension", axis->name, why);
    names_add(&seen, key, d);
    free(key);
  }
  names_free(&seen);
  return code;
}

int spec_refresh(output_spec *spec, failure *why) {
  datafile *header = &spec->header;
  datafile_variable *old = header->variables;
  value_map *value_maps = spec->value_maps;
  int count = header->variable_count, code = CAIRN_OK;
  header->variables = NULL;
  header->variable_count = 0;
  spec->value_maps = NULL;
  names_free(&header->variable_names);
  for (int v = 0; v < count; v++) {
    if (value_maps[v].dropped) {
      free(value_maps[v].boxes);
      continue;
    }
    if (datafile_find(header, old[v].name) >= 0)
      code = refuse_duplicate(spec, "field", old[v].name, why);
    *add_variable(spec, &old[v]) = value_maps[v];
    follow_chunks(&header->variables[header->variable_count - 1], &value_maps[v]);
  }
  free(value_maps);
  free(old);
  return code ? code : check_dim_names(spec, why);
}

bool spec_takes_unwritten(const output_spec *spec, int variable) {
  const value_map *map = &spec->value_maps[variable];
  for (const input_box *part = map->boxes; part < map->boxes + map->count; part++)
    if (part->from->file.variables[part->variable].unwritten) return true;
  return false;
}

bool spec_uses_dim(const output_spec *spec, int dim) {
  int coordinate = datafile_coordinate(&spec->header, dim);
  for (int v = 0; v < spec->header.variable_count; v++)
    for (int d = 0; d < spec->header.variables[v].dim_count; d++)
      if (spec->header.variables[v].dims[d] == dim && v != coordinate &&
          !spec->value_maps[v].dropped)
        return true;
  return false;
}

int variable_axis(const datafile_variable *values, int dim, int *axis, failure *why) {
  int count = 0;
  *axis = -1;
  for (int d = 0; d < values->dim_count; d++)
    if (values->dims[d] == dim && ++count) *axis = d;
  if (!count || (count == 1 && values->dim_count <= MAX_DIMS)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "the field \"%s\" has %s, so it cannot be rearranged; leave it out with --drop",
              values->name, count > 1 ? "one dimension twice" : "more than seven dimensions");
}
