/* format: hdf5. It differs from netCDF-4 in having labels on its axes, strings for text, and
 * scalars for single numbers.
 *
 * A header is made in two steps: the datasets and their scales are created, and then `annotate`
 * adds the attributes, checksums and labels. A state's datasets are created directly. Those of a
 * copy of another file are created by netCDF-C, because only its own bookkeeping lets groups,
 * user-defined types and the order of dimensions be converted back without loss. */
#include "common/values.h"
#include "store/formats/hdf5_describe.h"
#include "store/formats/hdf5_index.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_header.h"

#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>

static hid_t stored_type(cairn_type type, size_t text_size) {
  hid_t copy = H5Tcopy(type == CAIRN_TEXT ? H5T_C_S1 : hdf5_number_type(type));
  if (type != CAIRN_TEXT) return copy;
  H5Tset_size(copy, text_size);
  /* A one-character string has no room for a terminator. */
  text_size == 1 ? H5Tset_strpad(copy, H5T_STR_NULLPAD) : H5Tset_cset(copy, H5T_CSET_UTF8);
  return copy;
}

/* ---- Attributes, checksums and labels ---- */

/* Text that a string could not give back stays as netCDF-C has it, and so does what is not plain.
 */
static bool has_plain_form(const datafile_attribute *item) {
  if (item->type.type != CAIRN_TEXT) return item->type.plain;
  return is_utf8(item->values) && (int64_t)strlen(item->values) == item->count;
}

/* An attribute that is made again goes last, so the order is kept by making all of them again. */
static bool put_again(hid_t object, const datafile_attribute *item) {
  hid_t old = H5Aopen(object, item->name, H5P_DEFAULT);
  hid_t type = H5Aget_type(old), space = H5Aget_space(old);
  bool good = H5Aclose(old) >= 0 && H5Adelete(object, item->name) >= 0;
  hid_t again = H5Acreate2(object, item->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  good = good && H5Awrite(again, type, item->type.plain ? item->values : item->stored) >= 0;
  H5Sclose(space);
  H5Tclose(type);
  return H5Aclose(again) >= 0 && good;
}

static bool put_attribute(hid_t object, const datafile_attribute *item, bool replaces) {
  if (replaces && !has_plain_form(item)) return put_again(object, item);
  if (replaces && H5Adelete(object, item->name) < 0) return false;
  hid_t type = stored_type(item->type.type, strcmp(item->name, "_FillValue") ? H5T_VARIABLE : 1);
  hid_t space = item->type.type == CAIRN_TEXT || item->count == 1
                    ? H5Screate(H5S_SCALAR)
                    : H5Screate_simple(1, &(hsize_t){item->count}, NULL);
  hid_t created = H5Acreate2(object, item->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  H5Sclose(space);
  H5Tclose(type);
  return hdf5_fill_attribute(created, item->values, item->count * item->type.size);
}

static bool label_dataset(const datafile *header, int v, hid_t dataset, const hid_t *scales) {
  const datafile_variable *values = &header->variables[v];
  checksum_label label = variable_label(values, 0);
  datafile_attribute checksum = {.name = CHECKSUM_ATTRIBUTE,
                                 .type = plain_type(CAIRN_TEXT),
                                 .count = (int64_t)strlen(label.text),
                                 .values = label.text};
  bool good = !values->summable || put_attribute(dataset, &checksum, !scales);
  bool has_own_labels = attribute_find(&values->attributes, LABELS_ATTRIBUTE);
  for (int d = 0; good && d < values->dim_count; d++) {
    good = has_own_labels || H5DSset_label(dataset, d, header->dims[values->dims[d]].name) >= 0;
    if (good && scales && H5DSis_scale(dataset) <= 0)
      good = H5DSattach_scale(dataset, scales[values->dims[d]], d) >= 0;
  }
  pool_pulse();
  return good;
}

/* `scales` is NULL if netCDF-C created the datasets, and so has already attached their scales and
 * given them attributes in its own form. It closes the datasets. */
static bool annotate(hid_t file, const datafile *header, const hid_t *datasets,
                     const hid_t *scales) {
  int count;
  owned_attribute *all = datafile_attributes(header, &count);
  bool good = true;
  int labelled = 0;
  for (const owned_attribute *at = all; good && at < all + count; at++) {
    /* The order decides the bytes. A copy's datasets are finished one by one, and a state's are
     * labelled last, since the model may have set their attributes in any order. */
    for (; !header->of_state && labelled < at->variable; labelled++)
      good &= label_dataset(header, labelled, datasets[labelled], scales);
    bool opens = at->variable < 0 && at->group;
    hid_t owner = opens              ? H5Gopen2(file, header->groups[at->group].path, H5P_DEFAULT)
                  : at->variable < 0 ? file
                                     : datasets[at->variable];
    good &= put_attribute(owner, at->item, !scales);
    if (opens) H5Gclose(owner);
  }
  free(all);
  for (int v = labelled; good && v < header->variable_count; v++)
    good = label_dataset(header, v, datasets[v], scales);
  for (int v = 0; v < header->variable_count; v++) good &= H5Dclose(datasets[v]) >= 0;
  return good;
}

/* ---- Creating the datasets ---- */

/* It closes the property list. */
static hid_t create_dataset(hid_t file, const datafile *header, const char *name, hid_t type,
                            int rank, const int *dims, hid_t creation) {
  hsize_t shape[MAX_DIMS], limits[MAX_DIMS];
  for (int d = 0; d < rank; d++) {
    shape[d] = header->dims[dims[d]].length;
    limits[d] = header->dims[dims[d]].unlimited || !shape[d] ? H5S_UNLIMITED : shape[d];
  }
  hid_t space = H5Screate_simple(rank, shape, limits);
  H5Pset_obj_track_times(creation, false);
  hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Pclose(creation);
  H5Sclose(space);
  pool_pulse();
  return dataset;
}

static hid_t create_variable(hid_t file, const datafile *header, const datafile_variable *values) {
  hid_t type = stored_type(values->type.type, 1), creation = H5Pcreate(H5P_DATASET_CREATE);
  hsize_t chunk[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) chunk[d] = values->box_shape[d];
  if (values->rank) H5Pset_chunk(creation, values->rank, chunk);
  if (values->rank && header->compression) {
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, MAX(header->compression, 1));
  }
  if (values->no_fill || values->type.type == CAIRN_TEXT)
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  else
    H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){NC_FILL_DOUBLE});
  hid_t dataset =
      create_dataset(file, header, values->name, type, values->rank, values->dims, creation);
  H5Tclose(type);
  return dataset;
}

/* A dimension's scale is its coordinate variable, or else a dataset with no values: netCDF-C
 * refuses a file in which only some axes have one. */
static hid_t create_scale(hid_t file, const datafile *header, int d) {
  const char *name = header->dims[d].name;
  if (datafile_coordinate(header, d) >= 0) {
    hid_t coordinate = H5Dopen2(file, name, H5P_DEFAULT);
    H5DSset_scale(coordinate, name);
    return coordinate;
  }
  char *free_name = text_format("%s%s", name, datafile_find(header, name) >= 0 ? "_dimension" : "");
  hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(creation, 1, &(hsize_t){1});
  hid_t scale = create_dataset(file, header, free_name, H5T_NATIVE_FLOAT, 1, &d, creation);
  H5DSset_scale(scale, BARE_DIMENSION);
  free(free_name);
  return scale;
}

static int define_directly(hid_t file, const datafile *header, failure *why) {
  hid_t *datasets = NEW(hid_t, header->variable_count), *scales = NEW(hid_t, header->dim_count);
  bool good = true;
  for (int v = 0; v < header->variable_count; v++)
    good &= (datasets[v] = create_variable(file, header, &header->variables[v])) >= 0;
  for (int d = 0; d < header->dim_count; d++)
    if (header->dims[d].name) good &= (scales[d] = create_scale(file, header, d)) >= 0;
  good &= annotate(file, header, datasets, scales);
  for (int d = 0; d < header->dim_count; d++)
    if (header->dims[d].name) H5Dclose(scales[d]);
  free(scales);
  free(datasets);
  if (good) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "HDF5 refuses the state's names or attributes; use format netcdf4");
}

static int take_from_netcdf(hid_t file, const datafile *header, failure *why) {
  bool good = H5Aexists(file, "_NCProperties") <= 0 || H5Adelete(file, "_NCProperties") >= 0;
  hid_t *datasets = NEW(hid_t, header->variable_count);
  for (int v = 0; v < header->variable_count; v++)
    datasets[v] =
        hdf5_open_variable(&(hdf5_file){.id = file}, header->variables[v].name, H5P_DEFAULT);
  good &= annotate(file, header, datasets, NULL);
  free(datasets);
  if (good) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "HDF5 refuses its attributes; use format netcdf4");
}

static int make_template(header_template *out, const datafile *header, failure *why) {
  if (!header->of_state) return netcdf4_make_header(out, header, NC_NETCDF4, take_from_netcdf, why);
  hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_fapl_core(access, MIB, false);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_obj_track_times(creation, false);
  char *name = hdf5_memory_name();
  int code;
  H5E_BEGIN_TRY {
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
    code = define_directly(file, header, why);
    if (!code) code = hdf5_take_template(file, out, why);
    H5Fclose(file);
  }
  H5E_END_TRY;
  free(name);
  H5Pclose(creation);
  H5Pclose(access);
  return code;
}

/* netCDF-C would add objects of its own to the file. */
static int relabel(const datafile *file, const uint32_t *crcs, const disk_file *copy,
                   const char *path, failure *why) {
  (void)copy;
  hdf5_file opened = {.id = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT)};
  bool good = opened.id >= 0;
  for (int v = 0; good && v < file->variable_count; v++) {
    const datafile_variable *values = &file->variables[v];
    if (!variable_needs_label(values, crcs[v])) continue;
    hid_t dataset = hdf5_open_variable(&opened, values->name, H5P_DEFAULT);
    good = H5LTset_attribute_string(dataset, ".", CHECKSUM_ATTRIBUTE,
                                    variable_label(values, crcs[v]).text) >= 0;
    good &= H5Dclose(dataset) >= 0;
  }
  if (opened.id >= 0) good &= H5Fclose(opened.id) >= 0;
  if (good) return CAIRN_OK;
  TRY(library_system_fault(NC_EHDFERR, "change it", why));
  return FAIL(why, CAIRN_ERR_IO, "HDF5 cannot change it; check the free space");
}

const format hdf5_format = {.name = "hdf5",
                            .suffix = ".h5",
                            .keeps_old_text = true,
                            .make_template = make_template,
                            .relabel = relabel,
                            HDF5_BASED_FORMAT};
