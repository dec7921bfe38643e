#include "store/formats/hdf5_file.h"

#include "common/box.h"
#include "store/pool.h"

#include <stdlib.h>
#include <string.h>
#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#define OWN_NAME "/"

typedef struct {
  H5FD_t base;
  hdf5_file *file;
  haddr_t allocated;
} handle;

static hdf5_file *file_of(const H5FD_t *opened) { return ((const handle *)opened)->file; }

/* Passed as a chunk's buffer, to say that only its address matters. */
static void *marker_of(hdf5_file *file) { return &file->observed; }

/* HDF5 also comes here to follow a link into another file, which this driver does not have. */
static H5FD_t *open_handle(const char *name, unsigned flags, hid_t access, haddr_t limit) {
  (void)flags, (void)limit;
  hdf5_file *const *file = strcmp(name, OWN_NAME) ? NULL : H5Pget_driver_info(access);
  if (!file) return NULL;
  handle *opened = NEW(handle, 1);
  opened->file = *file;
  return &opened->base;
}

static herr_t close_handle(H5FD_t *opened) {
  free(opened);
  return 0;
}

static haddr_t get_allocated(const H5FD_t *opened, H5FD_mem_t kind) {
  (void)kind;
  const handle *self = (const handle *)opened;
  return MAX(self->allocated, (haddr_t)self->file->data_end);
}

static herr_t set_allocated(H5FD_t *opened, H5FD_mem_t kind, haddr_t end) {
  (void)kind;
  ((handle *)opened)->allocated = end;
  return 0;
}

static haddr_t get_size(const H5FD_t *opened, H5FD_mem_t kind) {
  const hdf5_file *file = file_of(opened);
  return file->disk ? (haddr_t)file->disk->size : get_allocated(opened, kind);
}

static haddr_t allocate_space(H5FD_t *opened, H5FD_mem_t kind, hid_t transfer, hsize_t size) {
  (void)transfer;
  hdf5_file *file = file_of(opened);
  if (kind == H5FD_MEM_DRAW && file->dictated) return file->dictated;
  haddr_t address = get_allocated(opened, kind);
  set_allocated(opened, kind, address + size);
  return address;
}

/* Where some metadata lies in memory, or NULL if it would fall among the data. */
static char *in_memory(hdf5_file *file, int64_t address, int64_t size) {
  bool after = address >= file->data_end;
  if (!after && address >= file->data_start) return NULL;
  blob *part = after ? &file->tail : &file->head;
  int64_t at = after ? address - file->data_end : address, more = at + size - (int64_t)part->size;
  if (more > 0) memset(blob_extend(part, more), 0, more);
  return part->bytes + at;
}

static herr_t read_bytes(H5FD_t *opened, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                         size_t size, void *bytes) {
  (void)kind, (void)transfer;
  hdf5_file *file = file_of(opened);
  if (bytes == marker_of(file)) {
    file->observed = (int64_t)address;
    file->observed_size = (int64_t)size;
    return 0;
  }
  if (file->disk)
    return disk_read(file->disk, bytes, (int64_t)size, (int64_t)address, &file->why) ? -1 : 0;
  const char *held = in_memory(file, (int64_t)address, (int64_t)size);
  if (held) memcpy(bytes, held, size);
  return held ? 0 : -1;
}

static herr_t write_bytes(H5FD_t *opened, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                          size_t size, const void *bytes) {
  (void)kind, (void)transfer;
  hdf5_file *file = file_of(opened);
  if (bytes == marker_of(file)) {
    file->observed = (int64_t)address;
    return 0;
  }
  if ((int64_t)address == file->dictated && address) return 0; /* a scalar's fill value */
  char *held = in_memory(file, (int64_t)address, (int64_t)size);
  if (held) memcpy(held, bytes, size);
  return held ? 0 : -1;
}

/* The head must end where the data starts, and the tail where HDF5 has recorded the end. */
static herr_t settle_size(H5FD_t *opened, hid_t transfer, hbool_t closing) {
  (void)transfer, (void)closing;
  hdf5_file *file = file_of(opened);
  if (file->disk) return 0;
  int64_t tail = (int64_t)get_allocated(opened, H5FD_MEM_DEFAULT) - file->data_end;
  in_memory(file, 0, file->data_start);
  if (tail) in_memory(file, file->data_end, tail);
  file->head.size = file->data_start;
  file->tail.size = tail;
  return 0;
}

static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = 499, /* from the range that HDF5 leaves free; it is never stored */
#endif
    .name = "cairn",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG,
    .fapl_size = sizeof(hdf5_file *),
    .open = open_handle,
    .close = close_handle,
    .alloc = allocate_space,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = settle_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

bool hdf5_open(hdf5_file *file) {
  H5Eget_auto2(H5E_DEFAULT, &file->printer, &file->printer_data);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  file->driver = H5FDregister(&driver);
  hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_driver(access, file->driver, &file);
  /* Readers as old as HDF5 1.8 must be able to open what we write. */
  if (!file->disk) H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18);
  file->id = H5Fopen(OWN_NAME, file->disk ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access);
  H5Pclose(access);
  return file->id >= 0;
}

bool hdf5_close(hdf5_file *file) {
  bool closed = file->id >= 0 && H5Fclose(file->id) >= 0;
  H5FDunregister(file->driver);
  H5Eclear2(H5E_DEFAULT);
  H5Eset_auto2(H5E_DEFAULT, file->printer, file->printer_data);
  return closed;
}

hid_t hdf5_open_variable(const hdf5_file *file, const char *name, hid_t access) {
  const char *last = basename(name); /* after its group's path */
  char *renamed = text_format("%.*s" NOT_A_COORDINATE "%s", (int)(last - name), name, last);
  hid_t dataset =
      H5Dopen2(file->id, H5Lexists(file->id, renamed, H5P_DEFAULT) > 0 ? renamed : name, access);
  free(renamed);
  pool_pulse();
  return dataset;
}

bool hdf5_place(hdf5_file *file, hid_t dataset, int rank, const int64_t *start,
                unsigned skipped_filters, int64_t size, int64_t address) {
  hsize_t corner[MAX_DIMS];
  for (int d = 0; d < rank; d++) corner[d] = start[d];
  file->dictated = address;
  file->observed = -1;
  herr_t status;
  if (rank) {
    status = H5Dwrite_chunk(dataset, H5P_DEFAULT, skipped_filters, corner, size, marker_of(file));
  } else {
    hid_t type = H5Dget_type(dataset);
    status = H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, marker_of(file));
    H5Tclose(type);
  }
  file->dictated = 0;
  return status >= 0 && file->observed == address;
}

int64_t hdf5_locate(hdf5_file *file, hid_t dataset, const hsize_t *start, int64_t *size,
                    uint32_t *skipped_filters) {
  file->observed = -1;
#if H5_VERSION_GE(2, 0, 0)
  herr_t status = H5Dread_chunk1(dataset, H5P_DEFAULT, start, skipped_filters, marker_of(file));
#else
  herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, start, skipped_filters, marker_of(file));
#endif
  *size = file->observed_size;
  return status < 0 ? -1 : file->observed;
}

hid_t hdf5_number_type(cairn_type type) {
  const hid_t types[] = {H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                         H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                         H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[type];
}

int hdf5_extent(hid_t dataset, hsize_t *shape, hsize_t *limits) {
  hid_t space = H5Dget_space(dataset);
  int rank = H5Sget_simple_extent_dims(space, shape, limits);
  H5Sclose(space);
  return rank;
}
