/* Has netCDF-C define a spec in memory, groups and types included. */
#include "store/formats/hdf5_index.h"
#include "store/formats/netcdf_header.h"
#include "tools/writing/emit.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const output_spec *recipe;
  int *group_ids, *dim_ids;
  type_map types;
} definition;

static int define_attributes(const definition *spec, int group_id, int id,
                             const attribute_list *list, failure *why) {
  for (const datafile_attribute *item = list->items; item < list->items + list->count; item++) {
    int result = nc_put_att(group_id, id, item->name, types_find(&spec->types, item->type.id),
                            item->count, item->type.plain ? item->values : item->stored);
    TRY(netcdf_defined(result, "attribute", item->name, why));
  }
  return CAIRN_OK;
}

static int define_storage(int group_id, int id, const datafile_variable *values, int compression) {
  size_t chunk[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) chunk[d] = values->box_shape[d];
  int result = values->big_endian && values->type.plain && values->type.size > 1
                   ? nc_def_var_endian(group_id, id, NC_ENDIAN_BIG)
                   : NC_NOERR;
  if (result || !values->rank) return result;
  if (values->summable) result = nc_def_var_chunking(group_id, id, NC_CHUNKED, chunk);
  /* HDF5 cannot filter what has no fixed size. */
  if (!result && compression && values->type.plain)
    result = nc_def_var_deflate(group_id, id, 1, 1, MAX(compression, 1));
  return result;
}

static int define_variable(const definition *spec, const datafile_variable *values, failure *why) {
  int group_id = spec->group_ids[values->group], id, dims[NC_MAX_VAR_DIMS];
  char stored[NC_MAX_NAME + 1] = "";
  for (int d = 0; d < values->dim_count; d++) dims[d] = spec->dim_ids[values->dims[d]];
  /* Turning fill off for the variable itself would delete its _FillValue. */
  nc_set_fill(spec->group_ids[0], values->no_fill && values->type.plain ? NC_NOFILL : NC_FILL,
              NULL);
  int result = nc_def_var(group_id, variable_name(values),
                          types_find(&spec->types, values->type.id), values->dim_count, dims, &id);
  if (!result) result = nc_inq_varname(group_id, id, stored);
  if (!result && strcmp(stored, variable_name(values)) != 0) result = NC_EBADNAME; /* not NFC */
  if (!result) result = define_storage(group_id, id, values, spec->recipe->storage.compression);
  TRY(netcdf_defined(result, "field", values->name, why));
  TRY(define_attributes(spec, group_id, id, &values->attributes, why));
  if (!values->summable) return CAIRN_OK;
  checksum_label label = checksum_format(0, values->type.type, values->rank, values->shape);
  result = nc_put_att_text(group_id, id, CHECKSUM_ATTRIBUTE, strlen(label.text), label.text);
  return netcdf_defined(result, "field", values->name, why);
}

static int define(definition *spec, failure *why) {
  const datafile *header = &spec->recipe->header;
  for (int g = 1; g < header->group_count; g++) {
    const datafile_group *group = &header->groups[g];
    int result =
        nc_def_grp(spec->group_ids[group->parent], basename(group->path), &spec->group_ids[g]);
    TRY(netcdf_defined(result, "group", group->path, why));
  }
  TRY(types_copy(&spec->recipe->base->file, spec->group_ids, &spec->types, why));
  for (int d = 0; d < header->dim_count; d++) {
    const datafile_dim *axis = &header->dims[d];
    if (!axis->name) continue;
    int result = nc_def_dim(spec->group_ids[axis->group], axis->name,
                            axis->unlimited ? NC_UNLIMITED : axis->length, &spec->dim_ids[d]);
    TRY(netcdf_defined(result, "dimension", axis->name, why));
  }
  for (int g = 0; g < header->group_count; g++)
    TRY(define_attributes(spec, spec->group_ids[g], NC_GLOBAL, &header->groups[g].attributes, why));
  for (int v = 0; v < header->variable_count; v++)
    TRY(define_variable(spec, &header->variables[v], why));
  return netcdf_defined(nc_enddef(spec->group_ids[0]), "file", basename(header->path), why);
}

int emit_define(const output_spec *spec, header_template *out, failure *why) {
  const datafile *header = &spec->header;
  TRY(library_check_memory(header->variable_count, why));
  definition ids = {spec, NEW(int, header->group_count), NEW(int, header->dim_count), {0}};
  bool plain = spec->storage.format == FORMAT_HDF5;
  int mode = NC_NETCDF4 | NC_DISKLESS | (header->classic_model && !plain ? NC_CLASSIC_MODEL : 0);
  char *name = hdf5_memory_name();
  int code =
      netcdf_defined(nc_create(name, mode, ids.group_ids), "file", basename(header->path), why);
  if (!code) {
    code = define(&ids, why);
    if (!code && plain && !emit_make_plain(spec, hdf5_find_open(name)))
      code = FAIL(why, CAIRN_ERR_USAGE, "HDF5 refuses its attributes; use format netcdf4");
    if (!code) code = hdf5_take_template(hdf5_find_open(name), out, why);
    nc_close(ids.group_ids[0]);
  }
  free(name);
  free(ids.types.entries);
  free(ids.group_ids);
  free(ids.dim_ids);
  return code;
}

static int64_t guess_object(const attribute_list *list) {
  int64_t bytes = list->count > 4 ? 6144 : 1536; /* more attributes need a heap and two trees */
  for (const datafile_attribute *item = list->items; item < list->items + list->count; item++)
    bytes += 256 + 3 * ((int64_t)strlen(item->name) + item->count * item->type.size);
  return bytes;
}

int64_t emit_guess_header(const output_spec *spec) {
  const datafile *header = &spec->header;
  int64_t bytes = 65536 + 1024L * header->dim_count;
  for (int g = 0; g < header->group_count; g++)
    bytes += guess_object(&header->groups[g].attributes);
  for (int v = 0; v < header->variable_count; v++)
    bytes += guess_object(&header->variables[v].attributes);
  return round_up(bytes, file_alignment());
}
