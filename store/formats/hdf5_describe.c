/* What netCDF-C does not tell of an HDF5 file: whether it is plain, and what it has passed over. */
#include "store/formats/hdf5_describe.h"
#include "store/formats/hdf5_file.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  datafile *file;
  int group;
  const char *owner;
  attribute_list *attributes;
} attribute_owner;

static void note_unread(datafile *file, char *what) {
  datafile_keep(file, what);
  if (!file->unread) file->unread = what;
}

/* netCDF-C hides a dimension scale's attributes even where they are a user's own. */
static bool is_structure(hid_t object, const char *name) {
  if (strcmp(name, "NAME") != 0 && strcmp(name, "CLASS") != 0)
    return attribute_is_reserved(name) || !strcmp(name, CHECKSUM_ATTRIBUTE) ||
           !strcmp(name, UNWRITTEN_ATTRIBUTE);
  return H5Iget_type(object) == H5I_DATASET && H5DSis_scale(object) > 0;
}

/* h5py keeps True and False as an enum of one byte, which netCDF-C passes over. */
static bool take_booleans(const attribute_owner *at, hid_t object, const char *name) {
  hid_t item = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(item);
  hid_t space = H5Aget_space(item);
  int64_t count = H5Sget_simple_extent_npoints(space);
  bool taken = H5Tget_class(type) == H5T_ENUM && H5Tget_size(type) == 1 && count >= 0 &&
               H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "TRUE") >= 0 &&
               H5Sget_simple_extent_ndims(space) < 2;
  char *values = taken ? NEW(char, count) : NULL;
  taken = taken && H5Aread(item, type, values) >= 0;
  if (taken) attribute_put(at->file, at->attributes, name, CAIRN_I8, count, values);
  free(values);
  H5Sclose(space);
  H5Tclose(type);
  H5Aclose(item);
  return taken;
}

static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *info, void *data) {
  (void)info;
  const attribute_owner *at = data;
  const datafile_attribute *found = attribute_find(at->attributes, name);
  if (!found && !is_structure(object, name) && !take_booleans(at, object, name))
    note_unread(at->file, text_format("the attribute \"%s:%s\"", at->owner, name));
  const char *text = found && !found->type.plain ? attribute_text(at->attributes, name) : NULL;
  if (!text) return 0;
  /* In plain HDF5 a lone string is text. netCDF's own strings are always a list. */
  hid_t item = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(item);
  if (H5Sget_simple_extent_type(space) == H5S_SCALAR)
    attribute_put_text(at->file, at->attributes, name, text);
  H5Sclose(space);
  H5Aclose(item);
  return 0;
}

static void visit_attributes(hid_t object, attribute_owner at) {
  H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, &at);
  H5Oclose(object);
}

/* Labels say nothing if they repeat the dimensions' names. A scale has a longer name than its label
 * where a variable had taken that. */
static void drop_labels(datafile *file, datafile_variable *values) {
  const datafile_attribute *item = attribute_find(&values->attributes, LABELS_ATTRIBUTE);
  if (!item || item->type.id != NC_STRING || item->count != values->dim_count) return;
  char **labels = item->stored;
  for (int d = 0; d < values->dim_count; d++) {
    char **name = &file->dims[values->dims[d]].name;
    if (!labels[d] || strncmp(*name, labels[d], strlen(labels[d])) != 0) return;
    if (!strcmp(*name + strlen(labels[d]), "_dimension")) *name = labels[d];
    if (strcmp(*name, labels[d]) != 0) return;
  }
  attribute_remove(file, &values->attributes, LABELS_ATTRIBUTE);
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *info, void *data) {
  (void)info;
  const attribute_owner *at = data;
  size_t prefix = strlen(NOT_A_COORDINATE);
  char *path = name_in_group(at->file, at->group,
                             strncmp(name, NOT_A_COORDINATE, prefix) ? name : name + prefix);
  if (datafile_find(at->file, path) < 0) {
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0 || (H5Iget_type(object) == H5I_DATASET && !hdf5_is_bare_dimension(object)))
      note_unread(at->file, text_format("the dataset \"%s\"", path));
    H5Oclose(object);
  }
  free(path);
  return 0;
}

static bool is_netcdf(const datafile *file, hid_t root) {
  if (H5Aexists(root, "_NCProperties") > 0) return true;
  for (int v = 0; v < file->variable_count; v++)
    if (attribute_find(&file->variables[v].attributes, LABELS_ATTRIBUTE)) return false;
  int seems = 0;
  nc_get_att_int(file->access->group_ids[0], NC_GLOBAL, "_IsNetcdf4", &seems);
  return seems || file->dim_count == 0 || strncmp(file->dims[0].name, "phony_dim_", 10) != 0;
}

/* netCDF-C also shows as strings the numbers that it has no type for, such as long doubles. */
static void examine_strings(datafile *file, int v, hid_t object) {
  variable_route *route = &file->access->routes[v];
  hid_t type = H5Dget_type(object);
  route->unreadable = H5Tget_class(type) != H5T_STRING;
  if (!route->unreadable && !H5Tis_variable_str(type)) {
    route->text_width = (int64_t)H5Tget_size(type);
    route->unreadable = file->variables[v].dim_count > MAX_DIMS;
  }
  H5Tclose(type);
  if (!route->unreadable) return;
  file->variables[v].type.name = "unknown";
  note_unread(file, text_format("the dataset \"%s\"", file->variables[v].name));
}

static void visit_file(datafile *file, const hdf5_file *opened) {
  bool plain = !is_netcdf(file, opened->id);
  if (plain) file->format = &hdf5_format;
  for (int g = 0; g < file->group_count; g++) {
    attribute_owner at = {file, g, file->groups[g].path, &file->groups[g].attributes};
    hid_t group = H5Gopen2(opened->id, g ? at.owner : "/", H5P_DEFAULT);
    H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_link, &at);
    visit_attributes(group, at);
  }
  /* Opening each dataset again would double the time that a netCDF file takes. */
  bool foreign = H5Aexists(opened->id, "_NCProperties") <= 0;
  for (int v = 0; v < file->variable_count; v++) {
    datafile_variable *values = &file->variables[v];
    if (!foreign && values->type.id != NC_STRING) continue;
    hid_t object = hdf5_open_variable(opened, values->name, H5P_DEFAULT);
    if (values->type.id == NC_STRING) examine_strings(file, v, object);
    visit_attributes(object,
                     (attribute_owner){file, values->group, values->name, &values->attributes});
    drop_labels(file, values);
  }
}

static int describe_rest(datafile *file, const disk_file *disk, failure *why) {
  hdf5_file opened = {.disk = disk};
  errno = 0;
  if (hdf5_open(&opened)) visit_file(file, &opened);
  int code = hdf5_system_fault(&opened.why, why);
  hdf5_close(&opened);
  return code;
}

int hdf5_describe_file(datafile *file, const datafile_options *options, failure *why) {
  const disk_file *disk = &file->access->disk;
  TRY(library_check_memory(0, why));
  if (!options->values_only || file->piece_count || !hdf5_fast_open(file, disk)) {
    TRY(hdf5_precheck(disk, why));
    if (netcdf_describe(file, why)) return hdf5_explain(disk, why);
    TRY(describe_rest(file, disk, why));
  }
  return check_not_shortened(disk, why);
}
