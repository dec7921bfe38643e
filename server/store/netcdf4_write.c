/* netCDF-C defines a state's header once, in memory. For each file, HDF5 then adds to a copy of it
 * the addresses of the chunks, the checksums, and the attribute values that have changed. */
#include "server/store/hdf5_file.h"
#include "server/store/netcdf4.h"
#include "server/store/paths.h"
#include "server/store/pool.h"

#include <stdlib.h>
#include <string.h>

static int netcdf_result(int status, const char *kind, const char *name, failure *why) {
  pool_pulse();
  if (status == NC_NOERR) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "netCDF refuses the %s \"%s\": %s", kind, name,
              nc_strerror(status));
}

static checksum_label label_of(const field *values, uint32_t crc) {
  return checksum_format(crc, values->type, values->rank, values->shape);
}

static int define_field(int file, const plan *cuts, int f, const int *dim_ids, failure *why) {
  const field *values = &cuts->schema->fields[f];
  int id, dims[MAX_DIMS];
  size_t chunk[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) {
    dims[d] = dim_ids[values->dims[d]];
    chunk[d] = cuts->fields[f].chunk[d];
  }
  char stored[NC_MAX_NAME + 1];
  int status = nc_def_var(file, values->name, netcdf_type(values->type), values->rank, dims, &id);
  if (!status && values->rank) status = nc_def_var_chunking(file, id, NC_CHUNKED, chunk);
  if (!status) status = nc_def_var_fill(file, id, NC_NOFILL, NULL);
  if (!status) status = nc_inq_varname(file, id, stored);
  TRY(netcdf_result(status, "field", values->name, why));
  if (strcmp(stored, values->name) == 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": give its name in Unicode's composed form (NFC)",
              values->name);
}

static int define_variables(int file, const plan *cuts, int *dim_ids, failure *why) {
  const schema *state = cuts->schema;
  for (int d = 0; d < state->dim_count; d++) {
    const dim *item = &state->dims[d];
    size_t length = item->marks & CAIRN_UNLIMITED ? NC_UNLIMITED : item->length;
    if (item->rank == 1)
      TRY(netcdf_result(nc_def_dim(file, item->name, length, &dim_ids[d]), "dimension", item->name,
                        why));
  }
  for (int f = 0; f < state->field_count; f++) TRY(define_field(file, cuts, f, dim_ids, why));
  return CAIRN_OK;
}

/* A variable's id is its field's number. */
static int define_attributes(int file, const schema *state, const attributes *wanted,
                             failure *why) {
  for (int n = 0; n < wanted->count; n++) {
    const attribute *item = &wanted->items[n];
    int status = nc_put_att(file, item->field == OF_FILE ? NC_GLOBAL : item->field, item->name,
                            netcdf_type(item->type), item->count, item->values);
    TRY(netcdf_result(status, "attribute", item->name, why));
  }
  for (int f = 0; f < state->field_count; f++) {
    checksum_label label = label_of(&state->fields[f], 0);
    TRY(netcdf_result(nc_put_att_text(file, f, CHECKSUM_ATTRIBUTE, strlen(label.text), label.text),
                      "field", state->fields[f].name, why));
  }
  return CAIRN_OK;
}

/* netCDF-C hands out the image only of a file that it could not later reopen for writing. So take
 * it from HDF5, finding the file by its name among those that are open. */
static int take_image(const char *name, blob *image, failure *why) {
  ssize_t count = MAX(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 1), size = -1;
  hid_t *files = NEW(hid_t, count);
  count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, count, files);
  for (ssize_t n = 0; n < count; n++) {
    char other[64] = "";
    H5Fget_name(files[n], other, sizeof other);
    if (strcmp(other, name) != 0 || H5Fflush(files[n], H5F_SCOPE_LOCAL) < 0) continue;
    /* H5Fget_file_image's own copy has a superblock that fails its checksum, before HDF5 1.14. */
    void *memory;
    if (H5Fget_vfd_handle(files[n], H5P_DEFAULT, &memory) < 0) continue;
    size = H5Fget_file_image(files[n], NULL, 0);
    if (size > 0) blob_put(image, *(char **)memory, size);
  }
  free(files);
  if (size > 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_IO, "cannot make the header; link Cairn to the HDF5 that netCDF uses");
}

static int define_header(blob *image, const plan *cuts, const attributes *wanted, failure *why) {
  char *name = path_hidden_in("/dev/null", "header"); /* which no file can have */
  int *dim_ids = NEW(int, cuts->schema->dim_count), file;
  int code = netcdf_result(nc_create(name, NC_NETCDF4 | NC_DISKLESS, &file), "state",
                           cuts->schema->name, why);
  if (!code) {
    code = define_variables(file, cuts, dim_ids, why);
    if (!code) code = define_attributes(file, cuts->schema, wanted, why);
    if (!code) code = netcdf_result(nc_enddef(file), "state", cuts->schema->name, why);
    if (!code) code = take_image(name, image, why);
    nc_close(file);
  }
  free(dim_ids);
  free(name);
  return code;
}

int netcdf4_outline(outline *out, const plan *cuts, const attributes *wanted, failure *why) {
  if (out->regions && attributes_alike(&out->attributes, wanted)) return CAIRN_OK;
  outline_free(out);
  TRY(define_header(&out->header, cuts, wanted, why));
  attributes_copy(&out->attributes, wanted);
  out->regions = NEW(int64_t, cuts->writer_count + 1);
  out->regions[0] = round_up((int64_t)out->header.size, file_alignment());
  for (int w = 0; w < cuts->writer_count; w++) {
    walk chunk = walk_start(cuts, w, NULL);
    while (walk_next(&chunk)) {
    }
    out->regions[w + 1] = out->regions[w] + chunk.offset;
  }
  return CAIRN_OK;
}

static bool overwrite_attribute(hid_t object, const char *name, const void *values) {
  hid_t item = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(item);
  bool written = H5Awrite(item, type, values) >= 0;
  H5Tclose(type);
  return H5Aclose(item) >= 0 && written;
}

/* Each writer's walk is at its first chunk of this field or a later one. */
static bool complete_field(hdf5_file *file, const outline *from, walk *walks, int f, uint32_t crc) {
  const plan *cuts = walks->plan;
  const field *values = &cuts->schema->fields[f];
  hid_t dataset = hdf5_open_variable(file, values->name, H5P_DEFAULT);
  hsize_t shape[MAX_DIMS];
  bool unlimited = false;
  for (int d = 0; d < values->rank; d++) {
    shape[d] = values->shape[d];
    unlimited |= cuts->schema->dims[values->dims[d]].marks & CAIRN_UNLIMITED;
  }
  bool good = !unlimited || H5Dset_extent(dataset, shape) >= 0;
  for (walk *chunk = walks; chunk < walks + cuts->writer_count; chunk++)
    for (; good && chunk->field == f; walk_next(chunk))
      good = hdf5_place(file, dataset, values->rank, chunk->box.start, chunk->bytes,
                        from->regions[chunk->writer] + chunk->offset);
  good = good && overwrite_attribute(dataset, CHECKSUM_ATTRIBUTE, label_of(values, crc).text);
  return H5Dclose(dataset) >= 0 && good;
}

static bool update_attribute(const hdf5_file *file, const schema *state, const attribute *item) {
  hid_t object = item->field == OF_FILE
                     ? H5Gopen2(file->id, "/", H5P_DEFAULT)
                     : hdf5_open_variable(file, state->fields[item->field].name, H5P_DEFAULT);
  bool good = overwrite_attribute(object, item->name, item->values);
  return H5Oclose(object) >= 0 && good;
}

int netcdf4_complete(const outline *from, const plan *cuts, const attributes *wanted,
                     const uint32_t *crcs, metadata *out, failure *why) {
  hdf5_file file = {.data_start = from->regions[0], .data_end = from->regions[cuts->writer_count]};
  blob_put_rest(&file.head, &from->header);
  walk *walks = NEW(walk, cuts->writer_count);
  for (int w = 0; w < cuts->writer_count; w++) {
    walks[w] = walk_start(cuts, w, NULL);
    walk_next(&walks[w]);
  }
  bool good = hdf5_open(&file);
  for (int f = 0; good && f < cuts->schema->field_count; f++)
    good = complete_field(&file, from, walks, f, crcs[f]);
  for (int n = 0; good && n < wanted->count; n++)
    if (!attribute_values_equal(&wanted->items[n], &from->attributes.items[n]))
      good = update_attribute(&file, cuts->schema, &wanted->items[n]);
  good = hdf5_close(&file) && good;
  free(walks);
  *out = (metadata){file.head, file.tail};
  if (good) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_IO, "cannot index the file with " H5_VERS_INFO "; please report this");
}
