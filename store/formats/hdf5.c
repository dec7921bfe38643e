/* format: hdf5. Datasets with dimension scales and labels, and text attributes that are strings. */
#include "common/values.h"
#include "store/formats/hdf5_index.h"
#include "store/formats/netcdf_header.h"
#include "store/pool.h"
#include "store/sink.h"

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

bool hdf5_put_attribute(hid_t object, const attribute *item) {
  bool is_text = item->type == CAIRN_TEXT;
  hid_t type = stored_type(item->type, strcmp(item->name, "_FillValue") ? H5T_VARIABLE : 1);
  hid_t space = is_text || item->count == 1 ? H5Screate(H5S_SCALAR)
                                            : H5Screate_simple(1, &(hsize_t){item->count}, NULL);
  bool good =
      hdf5_fill_attribute(H5Acreate2(object, item->name, type, space, H5P_DEFAULT, H5P_DEFAULT),
                          item->values, item->count * type_size(item->type));
  H5Sclose(space);
  H5Tclose(type);
  return good;
}

/* In a split file, what other writers hold must not read as zeros. */
static void set_storage(hid_t creation, const plan *cuts, int f) {
  const field *values = &cuts->schema->fields[f];
  const storage *how = &cuts->schema->storage;
  hsize_t chunk[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) chunk[d] = cuts->fields[f].chunk[d];
  if (values->rank) H5Pset_chunk(creation, values->rank, chunk);
  if (values->rank && how->compression) {
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, MAX(how->compression, 1));
  }
  if (how->split && values->type != CAIRN_TEXT)
    H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){NC_FILL_DOUBLE});
  else
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
}

static hid_t space_of(const schema *state, int rank, const int *dims) {
  hsize_t shape[MAX_DIMS], limits[MAX_DIMS];
  for (int d = 0; d < rank; d++) {
    shape[d] = state->dims[dims[d]].length;
    limits[d] =
        (state->dims[dims[d]].marks & CAIRN_UNLIMITED) || !shape[d] ? H5S_UNLIMITED : shape[d];
  }
  return H5Screate_simple(rank, shape, limits);
}

static hid_t create_dataset(hid_t file, const plan *cuts, int f) {
  const field *values = &cuts->schema->fields[f];
  hid_t space = space_of(cuts->schema, values->rank, values->dims),
        type = stored_type(values->type, 1);
  hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_obj_track_times(creation, false);
  set_storage(creation, cuts, f);
  hid_t dataset = H5Dcreate2(file, values->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Pclose(creation);
  H5Tclose(type);
  H5Sclose(space);
  pool_pulse();
  return dataset;
}

/* A dimension's scale is its coordinate variable, or else a dataset with no values: netCDF-C
 * refuses a file in which only some axes have one. */
static hid_t create_scale(hid_t file, const schema *state, int d) {
  const char *name = state->dims[d].name;
  int f = names_find(&state->field_names, name);
  if (f >= 0 && state->fields[f].rank == 1 && state->fields[f].dims[0] == d) {
    hid_t coordinate = H5Dopen2(file, name, H5P_DEFAULT);
    H5DSset_scale(coordinate, name);
    return coordinate;
  }
  char *free_name = text_format("%s%s", name, f >= 0 ? "_dimension" : "");
  hid_t space = space_of(state, 1, &d), creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_obj_track_times(creation, false);
  H5Pset_chunk(creation, 1, &(hsize_t){1});
  hid_t scale =
      H5Dcreate2(file, free_name, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5DSset_scale(scale, BARE_DIMENSION);
  H5Pclose(creation);
  H5Sclose(space);
  free(free_name);
  return scale;
}

static bool describe_field(const schema *state, int f, hid_t dataset, const hid_t *scales) {
  const field *values = &state->fields[f];
  checksum_label label = field_label(values, 0);
  bool good = hdf5_put_attribute(dataset, &(attribute){f, CHECKSUM_ATTRIBUTE, CAIRN_TEXT,
                                                       (int64_t)strlen(label.text), label.text});
  for (int d = 0; good && d < values->rank; d++)
    good =
        H5DSset_label(dataset, d, state->dims[values->dims[d]].name) >= 0 &&
        (H5DSis_scale(dataset) > 0 || H5DSattach_scale(dataset, scales[values->dims[d]], d) >= 0);
  pool_pulse();
  return good;
}

static bool define(hid_t file, const plan *cuts, const attributes *wanted) {
  const schema *state = cuts->schema;
  hid_t *datasets = NEW(hid_t, state->field_count), *scales = NEW(hid_t, state->dim_count);
  bool good = true;
  for (int f = 0; f < state->field_count; f++)
    good &= (datasets[f] = create_dataset(file, cuts, f)) >= 0;
  for (int d = 0; d < state->dim_count; d++)
    if (state->dims[d].rank == 1) good &= (scales[d] = create_scale(file, state, d)) >= 0;
  for (const attribute *item = wanted->items; good && item < wanted->items + wanted->count; item++)
    good = hdf5_put_attribute(item->field == OF_FILE ? file : datasets[item->field], item);
  for (int f = 0; good && f < state->field_count; f++)
    good = describe_field(state, f, datasets[f], scales);
  for (int f = 0; f < state->field_count; f++) H5Dclose(datasets[f]);
  for (int d = 0; d < state->dim_count; d++)
    if (state->dims[d].rank == 1) H5Dclose(scales[d]);
  free(scales);
  free(datasets);
  return good;
}

static int make_template(header_template *out, const plan *cuts, const attributes *wanted,
                         failure *why) {
  hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_fapl_core(access, MIB, false);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_obj_track_times(creation, false);
  char *name = hdf5_memory_name();
  int code = CAIRN_OK;
  H5E_BEGIN_TRY {
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
    code = define(file, cuts, wanted)
               ? hdf5_take_template(file, out, why)
               : FAIL(why, CAIRN_ERR_USAGE,
                      "HDF5 refuses the state's names or attributes; use format netcdf4");
    H5Fclose(file);
  }
  H5E_END_TRY;
  free(name);
  H5Pclose(creation);
  H5Pclose(access);
  return code;
}

const format hdf5_format = {.name = "hdf5",
                            .suffix = ".h5",
                            .reader = &hdf5_reader,
                            .keeps_old_text = true,
                            .make_template = make_template,
                            .complete = hdf5_complete,
                            .write = sink_write_chunks};
