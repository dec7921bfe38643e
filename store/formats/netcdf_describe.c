/* Describes a netCDF or HDF5 file, as netCDF-C sees it. */
#include "common/values.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"
#include "store/formats/netcdf_header.h"

#include <errno.h>
#include <hdf5.h>
#include <netcdf_filter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ASK(call) TRY(answered((errno = 0, (call)), why))

typedef struct {
  datafile *file;
  int *dim_of, dim_id_count; /* by netCDF's id */
} dim_numbering;

static int answered(int status, failure *why) {
  /* netCDF-C passes over some of what it fails to read, and would show the file without that. */
  return status ? netcdf_read_fault(status, why) : library_system_fault(status, "read", why);
}

static int describe_type(datafile *file, int group_id, nc_type id, datafile_type *out,
                         failure *why) {
  cairn_type type;
  if (type_from_netcdf(id, &type)) {
    *out = plain_type(type);
    return CAIRN_OK;
  }
  char name[NC_MAX_NAME + 1];
  size_t size;
  ASK(nc_inq_type(group_id, id, name, &size));
  *out = (datafile_type){false, CAIRN_U64, id, (int)size, datafile_keep(file, text_copy(name))};
  return CAIRN_OK;
}

static int read_attribute(datafile *file, int group_id, int id, const char *name,
                          datafile_attribute *out, failure *why) {
  nc_type type;
  size_t count;
  /* netCDF-C lists such a name in a classic file, but then looks for it in the composed form. */
  if (!file->format->has_netcdf_groups && nc_inq_attid(group_id, id, name, &(int){0}) == NC_ENOTATT)
    return FAIL(
        why, CAIRN_ERR_MISMATCH,
        "netCDF cannot read the attribute \"%s\", whose name is not UTF-8 in composed form; "
        "write the file again with a plainer name",
        name);
  ASK(nc_inq_att(group_id, id, name, &type, &count));
  *out =
      (datafile_attribute){.name = datafile_keep(file, text_copy(name)), .count = (int64_t)count};
  TRY(describe_type(file, group_id, type, &out->type, why));
  out->values = datafile_keep(file, allocate(count + 1, out->type.size));
  ASK(nc_get_att(group_id, id, name, out->values));
  if (out->type.plain) return CAIRN_OK;
  out->stored = out->values;
  out->values = datafile_keep(file, NEW(uint64_t, count));
  stored_digest(file, &out->type, out->stored, out->count, out->values);
  stored_keep(file, &out->type, out->stored, out->count);
  return CAIRN_OK;
}

static int read_attributes(datafile *file, int group_id, int id, attribute_list *out,
                           failure *why) {
  int count;
  ASK(nc_inq_varnatts(group_id, id, &count));
  out->items = datafile_keep(file, NEW(datafile_attribute, count));
  for (; out->count < count; out->count++) {
    char name[NC_MAX_NAME + 1];
    ASK(nc_inq_attname(group_id, id, out->count, name));
    TRY(read_attribute(file, group_id, id, name, &out->items[out->count], why));
  }
  return CAIRN_OK;
}

static int describe_dims(dim_numbering *at, int group, int group_id, failure *why) {
  int count, unlimited_count;
  ASK(nc_inq_dimids(group_id, &count, NULL, false));
  int *ids = datafile_keep(at->file, NEW(int, 2 * count)), *unlimited = ids + count;
  ASK(nc_inq_dimids(group_id, NULL, ids, false));
  ASK(nc_inq_unlimdims(group_id, &unlimited_count, unlimited));
  for (int n = 0; n < count; n++) {
    char name[NC_MAX_NAME + 1];
    size_t length;
    bool grows = false;
    ASK(nc_inq_dim(group_id, ids[n], name, &length));
    for (int u = 0; u < unlimited_count; u++) grows |= unlimited[u] == ids[n];
    /* The id is a number in the file, so a damaged one may be anything. */
    if (ids[n] < 0 || ids[n] > 1 << 24) return netcdf_read_fault(NC_EBADDIM, why);
    while (!at->dim_of || at->dim_id_count <= ids[n]) *APPEND(at->dim_of, at->dim_id_count) = -1;
    at->dim_of[ids[n]] = datafile_add_dim(at->file, name, group, (int64_t)length, grows);
  }
  return CAIRN_OK;
}

static void describe_storage(variable_route *route, datafile_variable *out) {
  int group_id = route->group_id, id = route->id;
  int shuffled = 0, deflated = 0, level = 0, no_fill = 0, order = NC_ENDIAN_NATIVE;
  unsigned other = 0;
  nc_inq_var_deflate(group_id, id, &shuffled, &deflated, &level);
  nc_inq_var_fill(group_id, id, &no_fill, NULL);
  nc_inq_var_endian(group_id, id, &order);
  size_t count = 0;
  unsigned ids[H5Z_MAX_NFILTERS];
  nc_inq_var_filter_ids(group_id, id, &count, ids);
  for (size_t n = 0; n < count; n++)
    if (ids[n] > H5Z_FILTER_FLETCHER32) other = ids[n];
  if (other && H5Zfilter_avail((H5Z_filter_t)other) <= 0) route->missing_filter = other;
  out->no_fill = no_fill;
  out->big_endian = order == NC_ENDIAN_BIG;
  out->compression = level > 1 ? level : deflated || other ? COMPRESSION_FAST : COMPRESSION_NONE;
  const char *first = shuffled ? "shuffle+" : "";
  if (other == H5Z_FILTER_SZIP)
    snprintf(out->filters, sizeof out->filters, "%sszip", first);
  else if (other || deflated)
    snprintf(out->filters, sizeof out->filters, "%s%s %u", first, other ? "filter" : "deflate",
             other ? other : (unsigned)level);
  else
    snprintf(out->filters, sizeof out->filters, "%s", shuffled ? "shuffle" : "none");
}

static void take_checksum(datafile *file, datafile_variable *values) {
  const char *text = attribute_text(&values->attributes, CHECKSUM_ATTRIBUTE);
  if (text && values->summable)
    values->has_crc = label_read(text, values->type.type, values->rank, values->shape, &values->crc,
                                 &values->mislabelled);
  attribute_remove(file, &values->attributes, CHECKSUM_ATTRIBUTE);
  attribute_remove(file, &values->attributes, UNWRITTEN_ATTRIBUTE);
}

static int describe_variable(dim_numbering *at, int group, int group_id, int id, failure *why) {
  datafile *file = at->file;
  char name[NC_MAX_NAME + 1];
  int dims[NC_MAX_VAR_DIMS], count = file->variable_count;
  nc_type type;
  datafile_variable found = {.group = group, .dims = dims, .stored_bytes = -1};
  ASK(nc_inq_varndims(group_id, id, &found.dim_count));
  ASK(found.dim_count > NC_MAX_VAR_DIMS ? NC_EMAXDIMS : NC_NOERR);
  ASK(nc_inq_var(group_id, id, name, &type, NULL, dims, NULL));
  found.name = datafile_keep(file, name_in_group(file, group, name));
  double elements = 1;
  for (int d = 0; d < found.dim_count; d++) {
    bool known = dims[d] >= 0 && dims[d] < at->dim_id_count && at->dim_of[dims[d]] >= 0;
    if (!known) return netcdf_read_fault(NC_EBADDIM, why);
    dims[d] = at->dim_of[dims[d]];
    elements *= (double)MAX((uint64_t)file->dims[dims[d]].length, 1);
  }
  ASK(elements > 0x1p56 ? NC_EVARSIZE : NC_NOERR);
  TRY(describe_type(file, group_id, type, &found.type, why));
  TRY(read_attributes(file, group_id, id, &found.attributes, why));
  strcpy(found.filters, "none");
  variable_route route = {.group_id = group_id, .id = id};
  if (file->format->has_netcdf_groups) describe_storage(&route, &found);
  take_checksum(file, datafile_add_variable(file, &found));
  *APPEND(file->access->routes, count) = route;
  return CAIRN_OK;
}

/* Adds the groups that it holds, to be described in their turn. */
static int describe_group(dim_numbering *at, int group, failure *why) {
  datafile *file = at->file;
  datafile_access *access = file->access;
  int id = access->group_ids[group], count;
  ASK(nc_inq_typeids(id, &count, NULL));
  if (count) file->types_from = file;
  TRY(describe_dims(at, group, id, why));
  TRY(read_attributes(file, id, NC_GLOBAL, &file->groups[group].attributes, why));
  ASK(nc_inq_nvars(id, &count));
  for (int v = 0; v < count; v++) TRY(describe_variable(at, group, id, v, why));
  ASK(nc_inq_grps(id, &count, NULL));
  int *children = datafile_keep(file, NEW(int, count));
  ASK(nc_inq_grps(id, NULL, children));
  for (int n = 0; n < count; n++) {
    char name[NC_MAX_NAME + 1];
    ASK(nc_inq_grpname(children[n], name));
    datafile_group child = {.path = datafile_keep(file, name_in_group(file, group, name)),
                            .parent = group};
    *APPEND(file->groups, file->group_count) = child;
    *APPEND(access->group_ids, access->group_id_count) = children[n];
  }
  return CAIRN_OK;
}

/* By its own name, netCDF-C might take the file for a URL, or a backslash for a slash. */
int netcdf_open(const disk_file *disk, int mode, int *id) {
  char *path = text_format("/proc/self/fd/%d", disk->buffered);
  int status = nc_open(path, mode, id);
  free(path);
  return status;
}

int netcdf_find(int root, const datafile *file, const datafile_variable *values, int *group_id,
                int *id) {
  *group_id = root;
  if (values->group) TRY(nc_inq_grp_full_ncid(root, file->groups[values->group].path, group_id));
  return nc_inq_varid(*group_id, variable_name(values), id);
}

int netcdf_describe(datafile *file, failure *why) {
  datafile_access *access = file->access;
  int id, kind;
  errno = 0;
  int status = netcdf_open(&access->disk, NC_NOWRITE, &id);
  if (status) return netcdf_read_fault(status, why);
  *APPEND(access->group_ids, access->group_id_count) = id;
  TRY(answered(status, why));
  access->in_netcdf = true;
  ASK(nc_inq_format(id, &kind));
  file->classic_model = kind == NC_FORMAT_NETCDF4_CLASSIC;
  file->format = kind == NC_FORMAT_CLASSIC        ? &cdf1_format
                 : kind == NC_FORMAT_64BIT_OFFSET ? &cdf2_format
                 : kind == NC_FORMAT_CDF5         ? &cdf5_format
                                                  : &netcdf4_format;
  datafile_add_root(file);
  dim_numbering at = {.file = file};
  int code = CAIRN_OK;
  for (int group = 0; !code && group < file->group_count; group++)
    code = describe_group(&at, group, why);
  free(at.dim_of);
  /* netCDF-C 4.9.0 crashes as it closes a file with an attribute that it could only half read. */
  if (is_system_fault(code)) access->in_netcdf = false;
  return code;
}

void netcdf_release(datafile *file) {
  if (file->access->in_netcdf) nc_close(file->access->group_ids[0]);
  file->access->in_netcdf = false;
}
