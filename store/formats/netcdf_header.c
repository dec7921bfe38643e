#include "store/formats/netcdf_header.h"

#include "common/values.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"
#include "store/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int netcdf_header_defined(int status, const datafile *header, failure *why) {
  if (header->of_state) return netcdf_defined(status, "state", header->path, why);
  return netcdf_defined(status, "file", basename(header->path), why);
}

/* ---- Defining ---- */

/* netCDF's ids for what has been defined so far. */
typedef struct {
  const datafile *header;
  int *groups, *dims;
  type_map types;
} netcdf_ids;

static int put_label(int group, int id, const datafile_variable *values, uint32_t crc) {
  checksum_label label = variable_label(values, crc);
  return nc_put_att_text(group, id, CHECKSUM_ATTRIBUTE, strlen(label.text), label.text);
}

static int define_attributes(const netcdf_ids *ids, int group, int id, const attribute_list *list,
                             failure *why) {
  for (const datafile_attribute *item = list->items; item < list->items + list->count; item++) {
    int status = nc_put_att(group, id, item->name, types_find(&ids->types, item->type.id),
                            item->count, item->type.plain ? item->values : item->stored);
    TRY(netcdf_defined(status, "attribute", item->name, why));
  }
  return CAIRN_OK;
}

/* Returns netCDF's status. */
static int define_chunks(int group, int id, const datafile_variable *values, int compression) {
  size_t chunk[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) chunk[d] = values->box_shape[d];
  if (values->big_endian && values->type.plain && values->type.size > 1)
    TRY(nc_def_var_endian(group, id, NC_ENDIAN_BIG));
  if (!values->rank) return NC_NOERR;
  if (values->summable) TRY(nc_def_var_chunking(group, id, NC_CHUNKED, chunk));
  /* HDF5 cannot filter what has no fixed size. */
  if (!compression || !values->type.plain) return NC_NOERR;
  return nc_def_var_deflate(group, id, 1, 1, MAX(compression, 1));
}

/* netCDF-C stores a name in Unicode's composed form, under which Cairn would not find it again. */
static int refuse_decomposed(const datafile *header, const char *name, failure *why) {
  if (!header->of_state) return netcdf_defined(NC_EBADNAME, "field", name, why);
  return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": give its name in Unicode's composed form (NFC)",
              name);
}

static int define_variable(const netcdf_ids *ids, const datafile_variable *values, uint32_t crc,
                           failure *why) {
  const datafile *header = ids->header;
  const bool extended = header->format->has_netcdf_groups;
  int group = ids->groups[values->group], id, dims[NC_MAX_VAR_DIMS];
  char stored[NC_MAX_NAME + 1] = "";
  for (int d = 0; d < values->dim_count; d++) dims[d] = ids->dims[values->dims[d]];
  /* Turning fill off for the variable itself would delete its _FillValue. */
  if (extended)
    nc_set_fill(ids->groups[0], values->no_fill && values->type.plain ? NC_NOFILL : NC_FILL, NULL);
  int status = nc_def_var(group, variable_name(values), types_find(&ids->types, values->type.id),
                          values->dim_count, dims, &id);
  if (!status) status = nc_inq_varname(group, id, stored);
  if (!status && strcmp(stored, variable_name(values)) != 0)
    return refuse_decomposed(header, values->name, why);
  if (!status && extended) status = define_chunks(group, id, values, header->compression);
  TRY(netcdf_defined(status, "field", values->name, why));
  TRY(define_attributes(ids, group, id, &values->attributes, why));
  if (!values->summable) return CAIRN_OK;
  return netcdf_defined(put_label(group, id, values, crc), "field", values->name, why);
}

static int define_all(netcdf_ids *ids, const uint32_t *crcs, failure *why) {
  const datafile *header = ids->header;
  for (int g = 1; g < header->group_count; g++) {
    const datafile_group *group = &header->groups[g];
    int status = nc_def_grp(ids->groups[group->parent], basename(group->path), &ids->groups[g]);
    TRY(netcdf_defined(status, "group", group->path, why));
  }
  if (header->format->has_netcdf_groups)
    TRY(types_copy(header->types_from, ids->groups, &ids->types, why));
  for (int d = 0; d < header->dim_count; d++) {
    const datafile_dim *axis = &header->dims[d];
    if (!axis->name) continue;
    int status = nc_def_dim(ids->groups[axis->group], axis->name,
                            axis->unlimited ? NC_UNLIMITED : axis->length, &ids->dims[d]);
    TRY(netcdf_defined(status, "dimension", axis->name, why));
  }
  for (int g = 0; g < header->group_count; g++)
    TRY(define_attributes(ids, ids->groups[g], NC_GLOBAL, &header->groups[g].attributes, why));
  for (int v = 0; v < header->variable_count; v++)
    TRY(define_variable(ids, &header->variables[v], crcs ? crcs[v] : 0, why));
  return CAIRN_OK;
}

int netcdf_define(int file, const datafile *header, const uint32_t *crcs, failure *why) {
  netcdf_ids ids = {header, NEW(int, header->group_count), NEW(int, header->dim_count), {0}};
  ids.groups[0] = file;
  int code = define_all(&ids, crcs, why);
  free(ids.types.entries);
  free(ids.groups);
  free(ids.dims);
  return code;
}

/* ---- Relabelling ---- */

/* Returns netCDF's status. */
static int put_labels(const datafile *file, const uint32_t *crcs, const disk_file *copy) {
  int root;
  TRY(netcdf_open(copy, NC_WRITE, &root));
  int status = nc_redef(root);
  for (int v = 0, group, id; !status && v < file->variable_count; v++) {
    const datafile_variable *values = &file->variables[v];
    if (!variable_needs_label(values, crcs[v])) continue;
    status = netcdf_find(root, file, values, &group, &id);
    if (!status) status = put_label(group, id, values, crcs[v]);
  }
  int closed = nc_close(root);
  return status ? status : closed;
}

/* netCDF-C refuses to change most HDF5 files that it has not written, though with dimension scales
 * they read as netCDF-4. */
int netcdf_relabel(const datafile *file, const uint32_t *crcs, const disk_file *copy,
                   const char *path, failure *why) {
  int status = put_labels(file, crcs, copy);
  if (status == NC_ECANTWRITE) return hdf5_format.relabel(file, crcs, copy, path, why);
  if (!status) return CAIRN_OK;
  TRY(library_system_fault(status, "change it", why));
  return FAIL(why, CAIRN_ERR_IO, "cannot change it: %s", nc_strerror(status));
}
