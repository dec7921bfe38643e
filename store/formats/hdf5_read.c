/* Reads netCDF-4 and plain HDF5 through the HDF5 library, which can say where the values are. */
#include "store/formats/format.h"

#include "common/values.h"
#include "store/formats/hdf5_describe.h"
#include "store/formats/hdf5_header.h"
#include "store/formats/netcdf_file.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>

/* Many chunks smaller than this are left to the library, since their addresses would fill memory.
 */
enum { SMALL_CHUNK = 4096, FEW_CHUNKS = 4096 };

/* Well above what HDF5 takes to open a file, or to describe so many variables. */
enum { HEADROOM_BYTES = 16 << 20, VARIABLES_IN_HEADROOM = 32 };

typedef struct {
  hdf5_file file;
  /* The last dataset read stays open, so that its cache spares inflating a chunk again. */
  hid_t dataset;
  char *name;
  int described;
} hdf5_input;

/* The superblock is at 0, or after a user block of 512 bytes times a power of two. */
static int64_t find_superblock(const disk_file *file, failure *why) {
  char first[8];
  for (int64_t at = 0; !disk_read(file, first, sizeof first, at, why); at = MAX(2 * at, 512))
    if (!memcmp(first, "\211HDF\r\n\032\n", sizeof first)) return at;
  return -1;
}

static bool recognizes(const disk_file *file, failure *seen) {
  return find_superblock(file, seen) >= 0;
}

static int check_length(const disk_file *file, failure *why) {
  unsigned char block[56];
  int64_t at = find_superblock(file, why);
  if (at < 0) return why->code;
  TRY(disk_read(file, (char *)block, sizeof block, at, why));
  int version = block[8], width = MIN(block[version < 2 ? 13 : 9], 8);
  /* The end of the file is the third address in every version. */
  int64_t end = 0;
  memcpy(&end, block + (version < 2 ? 24 + 4 * version : 12) + 2 * (size_t)width, width);
  return end > file->size ? cut_short(file, end, why) : CAIRN_OK;
}

/* From version 3 on, the superblock has flags that a writer sets, and clears as it closes. */
int hdf5_check_closed(const disk_file *file, failure *why) {
  enum { VERSION = 8, FLAGS = 11 };
  char block[FLAGS + 1];
  failure seen = {0};
  int64_t at = find_superblock(file, &seen);
  if (at < 0) return is_system_fault(seen.code) ? (*why = seen).code : CAIRN_OK;
  TRY(disk_read(file, block, sizeof block, at, why));
  if (block[VERSION] < 3 || !block[FLAGS]) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_IO,
              "the program that wrote it has not closed it; wait for that to end, or if it was "
              "killed, clear the mark with `h5clear -s`");
}

static int short_of_memory(failure *why) {
  errno = ENOMEM;
  return FAIL_ERRNO(why, "HDF5 cannot read it");
}

/* HDF5 may crash if an allocation fails, so it is not called unless there is some room. */
static int require_headroom(failure *why) {
  if (!memory_is_free(HEADROOM_BYTES)) return short_of_memory(why);
  errno = 0;
  return CAIRN_OK;
}

/* HDF5's own errors do not tell a refusal of the system from damage. */
static int unreadable(const hdf5_input *self, failure *why) {
  if (self->file.why.code) return (*why = self->file.why).code;
  if (errno == ENOMEM) return short_of_memory(why);
  return FAIL(why, CAIRN_ERR_DAMAGED, "HDF5 cannot read it; use an undamaged copy");
}

static void forget_dataset(hdf5_input *self) {
  if (self->name) H5Dclose(self->dataset);
  free(self->name);
  self->name = NULL;
}

static void close_reader(void *opened) {
  hdf5_input *self = opened;
  if (!self) return;
  forget_dataset(self);
  hdf5_close(&self->file);
  free(self);
}

static int open_reader(const disk_file *file, const schema *layout, void **out, failure *why) {
  (void)layout;
  *out = NULL;
  TRY(hdf5_check_closed(file, why));
  TRY(check_length(file, why));
  TRY(require_headroom(why));
  hdf5_input *self = *out = NEW(hdf5_input, 1);
  self->file.disk = file;
  return hdf5_open(&self->file) ? CAIRN_OK : unreadable(self, why);
}

/* The dataset's own type, in this machine's byte order. */
static hid_t native_type(hid_t dataset, bool *big_endian) {
  hid_t stored = H5Dget_type(dataset), type = H5Tcopy(stored);
  H5Tclose(stored);
  *big_endian = H5Tget_order(type) == H5T_ORDER_BE;
  if (*big_endian) H5Tset_order(type, H5T_ORDER_LE);
  return type;
}

static void describe_type(hid_t dataset, stored_variable *out) {
  hid_t type = native_type(dataset, &out->big_endian);
  out->plain_type = hdf5_number_type_of(type, &out->type) ||
                    (H5Tget_class(type) == H5T_STRING && H5Tget_size(type) == 1);
  H5Tclose(type);
}

/* Lists the filters in their order, and returns whether they are ones that we can undo. */
static bool list_filters(hid_t creation, int size, unsigned *filters) {
  int count = H5Pget_nfilters(creation);
  for (int n = 0; n < count && n < 2; n++) {
    unsigned flags, width = 0;
    H5Z_filter_t id = H5Pget_filter2(creation, n, &flags, &(size_t){1}, &width, 0, NULL, NULL);
    if (id == H5Z_FILTER_SHUFFLE && n == 0 && width == (unsigned)size) filters[n] = SHUFFLED;
    if (id == H5Z_FILTER_DEFLATE && n == count - 1) filters[n] = DEFLATED;
    if (!filters[n]) return false;
  }
  return count <= 2;
}

static int64_t chunk_bytes(const stored_variable *stored) {
  return stored->strides[0] * stored->chunk[0];
}

static location locate_chunk(hdf5_input *self, hid_t dataset, const unsigned *filters,
                             int64_t bytes, const hsize_t *corner) {
  location where = {0};
  uint32_t skipped = 0;
  where.address = hdf5_locate(&self->file, dataset, corner, &where.size, &skipped);
  where.filters = (skipped & 1 ? 0 : filters[0]) | (skipped & 2 ? 0 : filters[1]);
  bool fits = where.filters & DEFLATED ? where.size <= bytes + SMALL_CHUNK : where.size == bytes;
  if (!fits) where.address = -1;
  return where;
}

/* A piece of a split file has few of the chunks, and asking each piece for all would cost writers x
 * chunks. HDF5 lists them in quadratic time, so this returns false where that would be slower. */
static bool locate_few(hdf5_input *self, hid_t dataset, const unsigned *filters,
                       const stored_variable *stored, location *all) {
  const int steps_in_a_miss = 100;
  int64_t count = grid_count(stored->rank, stored->shape, stored->chunk);
  hid_t space = H5Dget_space(dataset);
  hsize_t held, corner[LENGTH(stored->shape)];
  bool few = H5Dget_num_chunks(dataset, space, &held) >= 0 &&
             (double)held * (double)held < (double)count * steps_in_a_miss;
  for (hsize_t c = 0; few && c < held; c++) {
    int64_t n = 0;
    few = H5Dget_chunk_info(dataset, space, c, corner, NULL, NULL, NULL) >= 0;
    for (int d = 0; few && d < stored->rank; d++)
      if ((few = corner[d] < (hsize_t)stored->shape[d]))
        n = n * divide_up(stored->shape[d], stored->chunk[d]) + corner[d] / stored->chunk[d];
    if (few) all[n] = locate_chunk(self, dataset, filters, chunk_bytes(stored), corner);
  }
  H5Sclose(space);
  return few;
}

static location *locate_chunks(hdf5_input *self, hid_t dataset, const unsigned *filters,
                               const stored_variable *stored) {
  int64_t count = grid_count(stored->rank, stored->shape, stored->chunk);
  if (count > FEW_CHUNKS && chunk_bytes(stored) < SMALL_CHUNK) return NULL;
  location *all = NEW(location, count);
  for (int64_t n = 0; n < count; n++) all[n].address = -1;
  for (int64_t n = 0, misses = 0; n < count; n++) {
    int64_t start[LENGTH(stored->shape)], size[LENGTH(start)];
    hsize_t corner[LENGTH(start)];
    grid_box(stored->rank, stored->shape, stored->chunk, n, start, size);
    for (int d = 0; d < stored->rank; d++) corner[d] = start[d];
    all[n] = locate_chunk(self, dataset, filters, chunk_bytes(stored), corner);
    if (all[n].address < 0 && !misses++ && locate_few(self, dataset, filters, stored, all)) break;
  }
  return all;
}

static bool is_default_fill(hid_t creation, cairn_type type) {
  double value = 0, usual = 0;
  memcpy(&usual, default_fill(type), type_size(type));
  if (type != CAIRN_TEXT) values_convert((char *)&usual, 1, type, CAIRN_F64);
  H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &value);
  return value == usual;
}

static bool lacks_chunks(hid_t dataset, hid_t creation, const stored_variable *stored) {
  if (!shape_volume(stored->rank, stored->shape)) return false;
  int64_t count = grid_count(stored->rank, stored->shape, stored->chunk), located = 0;
  while (stored->locations && located < count && stored->locations[located].address >= 0) located++;
  if (located == count || H5Pget_layout(creation) == H5D_VIRTUAL) return false;
  if (H5Pget_layout(creation) != H5D_CHUNKED) return !H5Dget_storage_size(dataset);
  hid_t space = H5Dget_space(dataset);
  hsize_t held = 0;
  H5Dget_num_chunks(dataset, space, &held);
  H5Sclose(space);
  return (int64_t)held < count;
}

/* Plain HDF5 states it as a property, which netCDF-C sets for every variable that it defines. */
static bool states_fill_value(hid_t dataset, hid_t creation, cairn_type type) {
  H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
  H5Pfill_value_defined(creation, &kind);
  if (H5Aexists(dataset, "_FillValue") > 0) return true;
  return kind == H5D_FILL_VALUE_USER_DEFINED && !is_default_fill(creation, type);
}

static void describe_storage(hdf5_input *self, hid_t dataset, stored_variable *out) {
  hid_t creation = H5Dget_create_plist(dataset);
  hsize_t chunk[H5S_MAX_RANK];
  unsigned filters[2] = {0};
  bool chunked = H5Pget_layout(creation) == H5D_CHUNKED &&
                 H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == out->rank;
  for (int d = 0; d < out->rank; d++)
    out->chunk[d] = chunked ? (int64_t)chunk[d] : MAX(out->shape[d], 1);
  shape_strides(out->rank, out->chunk, type_size(out->type), out->strides);
  if (!chunked)
    out->locations =
        location_at(H5Dget_storage_size(dataset) ? (int64_t)H5Dget_offset(dataset) : -1);
  else if (list_filters(creation, type_size(out->type), filters))
    out->locations = locate_chunks(self, dataset, filters, out);
  out->unwritten =
      lacks_chunks(dataset, creation, out) && !states_fill_value(dataset, creation, out->type);
  H5Pclose(creation);
}

/* netCDF-C numbers the dimensions in these attributes, which is far quicker than following scales.
 */
static void read_dim_ids(hid_t dataset, const char *name, int count, int *ids) {
  if (H5Aexists(dataset, name) <= 0) return;
  hid_t item = H5Aopen(dataset, name, H5P_DEFAULT), space = H5Aget_space(item);
  if (H5Sget_simple_extent_npoints(space) == count && H5Aread(item, H5T_NATIVE_INT, ids) >= 0)
    for (int d = 0; d < count; d++) ids[d] = ids[d] % INT32_MAX + 1;
  H5Sclose(space);
  H5Aclose(item);
}

static int find_dim(void *opened, const char *name) {
  hid_t file = ((hdf5_input *)opened)->file.id;
  int id = 0;
  if (H5Lexists(file, name, H5P_DEFAULT) <= 0) return id;
  hid_t scale = H5Dopen2(file, name, H5P_DEFAULT);
  /* netCDF-C may put this attribute on any variable, but only a scale is a dimension. */
  if (H5DSis_scale(scale) > 0) read_dim_ids(scale, "_Netcdf4Dimid", 1, &id);
  H5Dclose(scale);
  return id;
}

static bool is_external_link(hid_t file, const char *name) {
  H5L_info_t link;
  return H5Lget_info(file, name, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_EXTERNAL;
}

/* HDF5 would give fill values for the sources that it cannot open. It calls this file ".". */
static bool draws_on_other_files(hid_t dataset) {
  hid_t creation = H5Dget_create_plist(dataset);
  size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
  char name[3] = ".";
  for (size_t n = 0; n < count && !strcmp(name, "."); n++)
    H5Pget_virtual_filename(creation, n, name, sizeof name);
  H5Pclose(creation);
  return name[0] != '.' || name[1];
}

static int lies_elsewhere(failure *why) {
  return FAIL(why, CAIRN_ERR_MISMATCH, "its values are in another file; copy them into this one");
}

static int describe(void *opened, const char *name, stored_variable *out, failure *why) {
  hdf5_input *self = opened;
  if (++self->described % VARIABLES_IN_HEADROOM == 0) TRY(require_headroom(why));
  hid_t dataset = hdf5_open_variable(&self->file, name, H5P_DEFAULT);
  if (dataset < 0 && is_external_link(self->file.id, name)) return lies_elsewhere(why);
  /* After a failed read, HDF5 may say that a name is absent. */
  if (dataset < 0)
    return H5Lexists(self->file.id, name, H5P_DEFAULT) || self->file.why.code
               ? unreadable(self, why)
               : CAIRN_OK;
  hsize_t shape[H5S_MAX_RANK];
  out->rank = hdf5_extent(dataset, shape, NULL);
  int code = out->rank < 0 ? unreadable(self, why) : CAIRN_OK;
  if (out->rank > LENGTH(out->shape))
    code = FAIL(why, CAIRN_ERR_MISMATCH, "it has %d dimensions; remove some", out->rank);
  if (!code && draws_on_other_files(dataset)) code = lies_elsewhere(why);
  if (!code && !hdf5_is_bare_dimension(dataset)) {
    out->found = true;
    for (int d = 0; d < out->rank; d++) out->shape[d] = (int64_t)shape[d];
    describe_type(dataset, out);
    read_dim_ids(dataset, "_Netcdf4Coordinates", out->rank, out->dim_ids);
    hdf5_read_text(dataset, CHECKSUM_ATTRIBUTE, out->label.text, sizeof out->label.text);
    out->scaled = H5Aexists(dataset, "scale_factor") > 0 || H5Aexists(dataset, "add_offset") > 0;
    if (out->plain_type) describe_storage(self, dataset, out);
    out->unwritten |= H5Aexists(dataset, UNWRITTEN_ATTRIBUTE) > 0;
  }
  H5Dclose(dataset);
  return !code && self->file.why.code ? unreadable(self, why) : code;
}

/* The cache holds at least one chunk, however large: HDF5 needs that memory to inflate it anyway.
 */
static void keep_dataset(hdf5_input *self, const char *name) {
  forget_dataset(self);
  hid_t dataset = hdf5_open_variable(&self->file, name, H5P_DEFAULT);
  hid_t creation = H5Dget_create_plist(dataset), type = H5Dget_type(dataset);
  hsize_t chunk[H5S_MAX_RANK], bytes = H5Tget_size(type);
  for (int d = H5Pget_chunk(creation, H5S_MAX_RANK, chunk) - 1; d >= 0; d--) bytes *= chunk[d];
  H5Tclose(type);
  H5Pclose(creation);
  H5Dclose(dataset);
  hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_chunk_cache(access, 10007, MAX(bytes, 4 * (hsize_t)BATCH_BYTES), 1);
  self->dataset = hdf5_open_variable(&self->file, name, access);
  self->name = text_copy(name);
  H5Pclose(access);
}

static int read_box(void *opened, const char *name, const int64_t *start, const int64_t *count,
                    char *values, failure *why) {
  hdf5_input *self = opened;
  TRY(require_headroom(why));
  if (!self->name || strcmp(self->name, name) != 0) keep_dataset(self, name);
  hsize_t shape[H5S_MAX_RANK], corner[H5S_MAX_RANK] = {0};
  int rank = hdf5_extent(self->dataset, shape, NULL);
  for (int d = 0; d < rank; d++)
    if (shape[d] != 1) {
      corner[d] = *start++;
      shape[d] = *count++;
    }
  bool big_endian;
  hid_t type = native_type(self->dataset, &big_endian), stored = H5Dget_space(self->dataset);
  hid_t held = H5Screate_simple(rank, shape, NULL);
  bool good =
      (!rank || H5Sselect_hyperslab(stored, H5S_SELECT_SET, corner, NULL, shape, NULL) >= 0) &&
      H5Dread(self->dataset, type, held, stored, H5P_DEFAULT, values) >= 0;
  H5Sclose(held);
  H5Sclose(stored);
  H5Tclose(type);
  if (good) return CAIRN_OK;
  if (self->file.why.code || errno == ENOMEM) return unreadable(self, why);
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "HDF5 cannot decode it; use an undamaged copy, or if it is compressed by a plug-in, "
              "set HDF5_PLUGIN_PATH");
}

static int ask(void *opened, const question *asked, header_item *out, failure *why) {
  hdf5_input *self = opened;
  return hdf5_ask(&self->file, asked, out) && !self->file.why.code ? CAIRN_OK
                                                                   : unreadable(self, why);
}

const format_reader hdf5_reader = {.recognizes = recognizes,
                                   .check_length = check_length,
                                   .open = open_reader,
                                   .close = close_reader,
                                   .describe = describe,
                                   .find_dim = find_dim,
                                   .read = read_box,
                                   .ask = ask,
                                   .describe_file = hdf5_describe_file,
                                   .read_unmapped = netcdf_read_unmapped,
                                   .self_describing = true};
