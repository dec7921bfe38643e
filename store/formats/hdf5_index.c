#include "store/formats/hdf5_index.h"

#include "common/values.h"
#include "store/formats/chunk_list.h"
#include "store/paths.h"

#include <stdlib.h>
#include <string.h>

char *hdf5_memory_name(void) { return path_hidden_in("/dev/null", "header"); }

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

static int64_t guess_object(const attribute_list *list) {
  int64_t bytes = list->count > 4 ? 6144 : 1536; /* more attributes need a heap and two trees */
  for (const datafile_attribute *item = list->items; item < list->items + list->count; item++)
    bytes += 256 + 3 * ((int64_t)strlen(item->name) + item->count * item->type.size);
  return bytes;
}

int64_t hdf5_guess_header(const datafile *header) {
  int64_t bytes = 65536 + 1024L * header->dim_count;
  for (int g = 0; g < header->group_count; g++)
    bytes += guess_object(&header->groups[g].attributes);
  for (int v = 0; v < header->variable_count; v++)
    bytes += guess_object(&header->variables[v].attributes);
  return round_up(bytes, file_alignment());
}

static bool complete_variable(hdf5_file *file, const contents *written, int v) {
  const datafile *header = written->header;
  const datafile_variable *values = &header->variables[v];
  hid_t dataset = hdf5_open_variable(file, values->name, H5P_DEFAULT);
  hsize_t shape[MAX_DIMS];
  bool unlimited = false;
  for (int d = 0; d < values->rank; d++) {
    shape[d] = values->shape[d];
    unlimited |= header->dims[values->dims[d]].unlimited;
  }
  bool good = !unlimited || H5Dset_extent(dataset, shape) >= 0;
  int64_t count;
  const placed_chunk *chunks = chunk_list_take(written->chunks, v, &count);
  for (int64_t n = 0; good && n < count; n++) {
    const location *where = &chunks[n].where;
    /* A chunk that would not shrink is stored as it is, with both filters marked as skipped. */
    unsigned skipped = header->compression && !where->filters ? 3 : 0;
    good = hdf5_place(file, dataset, values->rank, chunks[n].start, skipped, where->size,
                      where->address);
  }
  checksum_label label = variable_label(values, written->crcs[v]);
  good = good && hdf5_fill_attribute(H5Aopen(dataset, CHECKSUM_ATTRIBUTE, H5P_DEFAULT), label.text,
                                     strlen(label.text));
  return H5Dclose(dataset) >= 0 && good;
}

/* A state's template outlives a write, so the model may since have changed some values. */
static bool update_attributes(const hdf5_file *file, const datafile *header,
                              const attributes *in_template) {
  int count;
  owned_attribute *all = datafile_attributes(header, &count);
  bool good = true;
  for (int n = 0; good && n < count; n++) {
    const datafile_attribute *item = all[n].item;
    size_t size = item->count * item->type.size;
    if (!memcmp(item->values, in_template->items[n].values, size)) continue;
    hid_t object =
        all[n].variable < 0
            ? H5Gopen2(file->id, "/", H5P_DEFAULT)
            : hdf5_open_variable(file, header->variables[all[n].variable].name, H5P_DEFAULT);
    good = hdf5_fill_attribute(H5Aopen(object, item->name, H5P_DEFAULT), item->values, size);
    good = H5Oclose(object) >= 0 && good;
  }
  free(all);
  return good;
}

int hdf5_complete(const header_template *from, const contents *written, metadata *out,
                  failure *why) {
  const datafile *header = written->header;
  hdf5_file file = {.data_start = from->data_start, .data_end = written->data_end};
  blob_put_rest(&file.head, &from->header);
  bool good = hdf5_open(&file);
  for (int v = 0; good && v < header->variable_count; v++)
    if (header->variables[v].summable) good = complete_variable(&file, written, v);
  if (good && from->attributes.count) good = update_attributes(&file, header, &from->attributes);
  good = hdf5_close(&file) && good;
  *out = (metadata){file.head, file.tail};
  if (good) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_IO, "cannot index the file with " H5_VERS_INFO "; please report this");
}
