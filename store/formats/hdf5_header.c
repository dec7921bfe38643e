#include "store/formats/hdf5_header.h"

#include "common/values.h"

#include <hdf5_hl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool hdf5_number_type_of(hid_t type, cairn_type *out) {
  for (*out = 0; *out < CAIRN_TEXT && H5Tequal(type, hdf5_number_type(*out)) <= 0;) ++*out;
  return *out != CAIRN_TEXT;
}

/* Python's libraries often store text as one string of variable length. */
static bool read_string(hid_t item, hid_t type, int64_t count, header_item *out) {
  if (H5Tis_variable_str(type) <= 0) {
    out->count = count * (int64_t)H5Tget_size(type);
    out->values = NEW(char, out->count + 1);
    return !count || H5Aread(item, type, out->values) >= 0;
  }
  char *stored = NULL;
  if (count && H5Aread(item, type, &stored) < 0) return false;
  out->values = text_copy(stored ? stored : "");
  out->count = (int64_t)strlen(out->values);
  H5free_memory(stored);
  return true;
}

static bool read_numbers(hid_t item, hid_t type, header_item *out) {
  hid_t native = H5Tget_native_type(type, H5T_DIR_DEFAULT);
  out->plain_type = hdf5_number_type_of(native, &out->type);
  if (out->plain_type) out->values = allocate(out->count, WIDEST_TYPE);
  bool good = !out->plain_type || !out->count || H5Aread(item, native, out->values) >= 0;
  H5Tclose(native);
  return good;
}

static bool read_attribute(hid_t object, const char *name, header_item *out) {
  htri_t exists = H5Aexists(object, name);
  if (exists <= 0) return !exists;
  hid_t item = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(item);
  hid_t space = H5Aget_space(item);
  *out = (header_item){.count = H5Sget_simple_extent_npoints(space), .type = CAIRN_TEXT};
  bool good = out->count >= 0;
  if (good && H5Tget_class(type) != H5T_STRING)
    good = read_numbers(item, type, out);
  else if (good && (out->plain_type = out->count <= 1))
    good = read_string(item, type, out->count, out);
  H5Sclose(space);
  H5Tclose(type);
  H5Aclose(item);
  return good;
}

void hdf5_read_text(hid_t object, const char *name, char *text, size_t room) {
  header_item found = {0};
  if (read_attribute(object, name, &found) && found.values && found.type == CAIRN_TEXT)
    snprintf(text, room, "%s", found.values);
  free(found.values);
}

bool hdf5_is_bare_dimension(hid_t dataset) {
  char text[sizeof BARE_DIMENSION] = "";
  hdf5_read_text(dataset, "NAME", text, sizeof text);
  return !strcmp(text, BARE_DIMENSION);
}

/* Calls visit with each dataset of the root group, until it returns false. */
typedef struct {
  bool (*visit)(hid_t dataset, const char *name, void *context);
  void *context;
} dataset_visitor;

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *argument) {
  const dataset_visitor *visitor = argument;
  if (link->type != H5L_TYPE_HARD) return 0;
  hid_t object = H5Oopen(group, name, H5P_DEFAULT);
  bool more = object >= 0 && (H5Iget_type(object) != H5I_DATASET ||
                              visitor->visit(object, name, visitor->context));
  H5Oclose(object);
  return more ? 0 : -1;
}

static bool visit_datasets(const hdf5_file *file, dataset_visitor visitor) {
  return H5Literate(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_link, &visitor) >= 0;
}

typedef struct {
  hid_t scale;
  int64_t longest;
} unlimited_dim;

static bool measure_along(hid_t dataset, const char *name, void *context) {
  (void)name;
  unlimited_dim *along = context;
  hsize_t shape[H5S_MAX_RANK], limits[H5S_MAX_RANK];
  int rank = hdf5_extent(dataset, shape, limits);
  for (int d = 0; d < rank; d++)
    if (limits[d] == H5S_UNLIMITED && (int64_t)shape[d] > along->longest &&
        H5DSis_attached(dataset, along->scale, d) > 0)
      along->longest = (int64_t)shape[d];
  return rank >= 0;
}

/* A dimension is a dimension scale. An unlimited one is as long as its longest variable. */
static bool read_length(const hdf5_file *file, hid_t scale, header_item *out) {
  htri_t is_scale = H5Iget_type(scale) == H5I_DATASET ? H5DSis_scale(scale) : 0;
  if (is_scale <= 0) return !is_scale;
  hsize_t shape[H5S_MAX_RANK], limits[H5S_MAX_RANK];
  if (hdf5_extent(scale, shape, limits) < 1) return false;
  unlimited_dim along = {scale, (int64_t)shape[0]};
  bool good =
      limits[0] != H5S_UNLIMITED || visit_datasets(file, (dataset_visitor){measure_along, &along});
  out->count = along.longest;
  return good;
}

bool hdf5_ask(const hdf5_file *file, const question *asked, header_item *out) {
  const char *name = asked->of_length ? asked->name : asked->field;
  if (!asked->of_length && !*name) return read_attribute(file->id, asked->name, out);
  if (!*name || strchr(name, '/')) return true;
  htri_t exists = H5Lexists(file->id, name, H5P_DEFAULT);
  if (exists <= 0) return !exists;
  hid_t object = asked->of_length ? H5I_INVALID_HID : hdf5_open_variable(file, name, H5P_DEFAULT);
  if (object < 0) object = H5Oopen(file->id, name, H5P_DEFAULT);
  bool good = object >= 0 && (asked->of_length ? read_length(file, object, out)
                                               : read_attribute(object, asked->name, out));
  H5Oclose(object);
  return good;
}

/* Cairn gives every field a checksum, and fills unwritten chunks only in split output. */
static bool sign_dataset(hid_t dataset, const char *name, void *context) {
  if (hdf5_is_bare_dimension(dataset)) return true;
  checksum_label label = {""};
  hdf5_read_text(dataset, CHECKSUM_ATTRIBUTE, label.text, sizeof label.text);
  hid_t creation = H5Dget_create_plist(dataset), type = H5Dget_type(dataset);
  H5D_fill_time_t when = H5D_FILL_TIME_NEVER;
  H5Pget_fill_time(creation, &when);
  bool fits = *label.text && (when != H5D_FILL_TIME_NEVER || H5Tget_class(type) == H5T_STRING);
  H5Tclose(type);
  H5Pclose(creation);
  *(uint64_t *)context += hash_mix(libdeflate_crc32(0, name, strlen(name)),
                                   libdeflate_crc32(0, label.text, strlen(label.text)));
  return fits;
}

uint64_t hdf5_piece_signature(const hdf5_file *file) {
  uint64_t signature = 1;
  return visit_datasets(file, (dataset_visitor){sign_dataset, &signature}) ? signature : 0;
}
