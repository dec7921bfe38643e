#include "store/formats/hdf5_index.h"

#include "common/values.h"
#include "store/formats/chunk_list.h"
#include "store/formats/netcdf_header.h"
#include "store/paths.h"

#include <stdlib.h>
#include <string.h>

char *hdf5_memory_name(void) { return path_hidden_in("/dev/null", "header"); }

/* netCDF-C hands out the image only of a file that it could not later reopen for writing. So find
 * the file among those that HDF5 has open. */
hid_t hdf5_find_open(const char *name) {
  ssize_t count = MAX(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 1);
  hid_t *files = NEW(hid_t, count), found = H5I_INVALID_HID;
  count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, count, files);
  for (ssize_t n = 0; n < count; n++) {
    char other[64] = "";
    H5Fget_name(files[n], other, sizeof other);
    if (!strcmp(other, name)) found = files[n];
  }
  free(files);
  return found;
}

/* H5Fget_file_image's own copy has a superblock that fails its checksum in HDF5 1.10. */
int hdf5_take_template(hid_t file, header_template *out, failure *why) {
  void *memory = NULL;
  ssize_t size = H5Fflush(file, H5F_SCOPE_LOCAL) < 0 ? -1 : H5Fget_file_image(file, NULL, 0);
  if (size <= 0 || H5Fget_vfd_handle(file, H5P_DEFAULT, &memory) < 0)
    return FAIL(why, CAIRN_ERR_IO,
                "cannot make the header; link Cairn to the HDF5 that netCDF uses");
  blob_put(&out->header, *(char **)memory, size);
  out->data_start = round_up(size, file_alignment());
  return CAIRN_OK;
}

bool hdf5_fill_attribute(hid_t item, const void *values, size_t size) {
  hid_t type = H5Aget_type(item);
  char *text =
      H5Tis_variable_str(type) > 0 ? text_format("%.*s", (int)size, (const char *)values) : NULL;
  bool written = H5Awrite(item, type, text ? (const void *)&text : values) >= 0;
  free(text);
  H5Tclose(type);
  return H5Aclose(item) >= 0 && written;
}

static bool place(hdf5_file *file, hid_t dataset, const schema *state, const placed_chunk *chunk) {
  /* A chunk that would not shrink is stored as it is, with both filters marked as skipped. */
  unsigned skipped = state->storage.compression && !chunk->where.filters ? 3 : 0;
  return hdf5_place(file, dataset, state->fields[chunk->field].rank, chunk->start, skipped,
                    chunk->where.size, chunk->where.address);
}

static bool complete_field(hdf5_file *file, const contents *written, int f) {
  const schema *state = written->plan->schema;
  const field *values = &state->fields[f];
  hid_t dataset = hdf5_open_variable(file, values->name, H5P_DEFAULT);
  hsize_t shape[MAX_DIMS];
  bool unlimited = false;
  for (int d = 0; d < values->rank; d++) {
    shape[d] = values->shape[d];
    unlimited |= state->dims[values->dims[d]].marks & CAIRN_UNLIMITED;
  }
  bool good = !unlimited || H5Dset_extent(dataset, shape) >= 0;
  int64_t count;
  const placed_chunk *chunks = chunk_list_take(written->chunks, f, &count);
  for (int64_t n = 0; good && n < count; n++) good = place(file, dataset, state, &chunks[n]);
  checksum_label label = field_label(values, written->crcs[f]);
  good = good && hdf5_fill_attribute(H5Aopen(dataset, CHECKSUM_ATTRIBUTE, H5P_DEFAULT), label.text,
                                     strlen(label.text));
  return H5Dclose(dataset) >= 0 && good;
}

static bool update_attribute(const hdf5_file *file, const schema *state, const attribute *item) {
  hid_t object = item->field == OF_FILE
                     ? H5Gopen2(file->id, "/", H5P_DEFAULT)
                     : hdf5_open_variable(file, state->fields[item->field].name, H5P_DEFAULT);
  bool good = hdf5_fill_attribute(H5Aopen(object, item->name, H5P_DEFAULT), item->values,
                                  item->count * type_size(item->type));
  return H5Oclose(object) >= 0 && good;
}

int hdf5_complete(const header_template *from, const contents *written, metadata *out,
                  failure *why) {
  const schema *state = written->plan->schema;
  const attributes *wanted = written->attributes;
  hdf5_file file = {.data_start = from->data_start, .data_end = written->data_end};
  blob_put_rest(&file.head, &from->header);
  bool good = hdf5_open(&file);
  for (int f = 0; good && f < state->field_count; f++) good = complete_field(&file, written, f);
  for (int n = 0; good && n < wanted->count; n++)
    if (!attribute_values_equal(&wanted->items[n], &from->attributes.items[n]))
      good = update_attribute(&file, state, &wanted->items[n]);
  good = hdf5_close(&file) && good;
  *out = (metadata){file.head, file.tail};
  if (good) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_IO, "cannot index the file with " H5_VERS_INFO "; please report this");
}
