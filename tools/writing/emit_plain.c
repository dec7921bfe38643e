/* Plain HDF5 differs from netCDF-4 in having labels on its axes, strings for text, and scalars for
 * single numbers. */
#include "store/formats/hdf5_index.h"
#include "tools/writing/emit.h"

#include <hdf5_hl.h>
#include <netcdf.h>
#include <string.h>

/* Other text stays as netCDF has it, since a string could not give it back. */
static bool fits_string(const datafile_attribute *item) {
  return is_utf8(item->values) && (int64_t)strlen(item->values) == item->count;
}

/* An attribute that is made again goes last, so the order is kept by making all of them again. */
static bool remake(hid_t object, const datafile_attribute *item) {
  if (item->type.plain && (item->type.type != CAIRN_TEXT || fits_string(item)))
    return H5Adelete(object, item->name) >= 0 &&
           hdf5_put_attribute(object, &(attribute){OF_FILE, item->name, item->type.type,
                                                   item->count, item->values});
  hid_t old = H5Aopen(object, item->name, H5P_DEFAULT);
  hid_t type = H5Aget_type(old), space = H5Aget_space(old);
  bool good = H5Aclose(old) >= 0 && H5Adelete(object, item->name) >= 0;
  hid_t again = H5Acreate2(object, item->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  good = good && H5Awrite(again, type, item->type.plain ? item->values : item->stored) >= 0;
  H5Sclose(space);
  H5Tclose(type);
  return H5Aclose(again) >= 0 && good;
}

static bool remake_all(hid_t object, const attribute_list *list) {
  for (int n = 0; n < list->count; n++)
    if (!remake(object, &list->items[n])) return false;
  return true;
}

static bool make_dataset_plain(const datafile *header, const datafile_variable *values,
                               hid_t file) {
  hid_t object = hdf5_open_variable(&(hdf5_file){.id = file}, values->name, H5P_DEFAULT);
  bool good = remake_all(object, &values->attributes);
  if (good && values->summable) {
    checksum_label label = checksum_format(0, values->type.type, values->rank, values->shape);
    good = remake(object, &(datafile_attribute){CHECKSUM_ATTRIBUTE, plain_type(CAIRN_TEXT),
                                                (int64_t)strlen(label.text), label.text, NULL});
  }
  bool has_own_labels = attribute_find(&values->attributes, LABELS_ATTRIBUTE);
  for (int d = 0; good && !has_own_labels && d < values->dim_count; d++)
    good = H5DSset_label(object, d, header->dims[values->dims[d]].name) >= 0;
  return H5Dclose(object) >= 0 && good;
}

bool emit_make_plain(const output_spec *spec, int64_t file) {
  const datafile *header = &spec->header;
  bool good = H5Aexists(file, "_NCProperties") <= 0 || H5Adelete(file, "_NCProperties") >= 0;
  for (int g = 0; good && g < header->group_count; g++) {
    hid_t group = H5Gopen2(file, g ? header->groups[g].path : "/", H5P_DEFAULT);
    good = remake_all(group, &header->groups[g].attributes);
    H5Gclose(group);
  }
  for (int v = 0; good && v < header->variable_count; v++)
    good = make_dataset_plain(header, &header->variables[v], file);
  return good;
}
