/* Opens HDF5 files through a driver of our own, which keeps the library away from field data and
 * takes no file lock. All the HDF5 code of this directory uses it, on one thread at a time.
 *
 * For writing, the metadata is in memory, in two parts around the data, which the caller frees, and
 * each chunk gets the address that we dictate. For reading, the library tells us where a chunk is
 * without fetching it. */
#ifndef STORE_FORMATS_HDF5_FILE_H
#define STORE_FORMATS_HDF5_FILE_H

#include "common/blob.h"
#include "store/disk.h"

#include <hdf5.h>

/* How netCDF stores a variable that is named like a dimension but is not its coordinate. */
#define NOT_A_COORDINATE "_nc4_non_coord_"

/* How it marks a dimension scale that has no values. */
#define BARE_DIMENSION "This is a netCDF dimension but not a netCDF variable."

typedef struct {
  const disk_file *disk; /* to read from; NULL to write */
  blob head, tail;       /* the bytes before and after the data */
  int64_t data_start, data_end;
  failure why; /* of the disk, which HDF5 would not pass on */

  hid_t id, driver;
  H5E_auto2_t printer;
  void *printer_data;
  int64_t dictated, observed, observed_size;
} hdf5_file;

/* The caller fills in the first group of members. Close the file even if this fails. */
bool hdf5_open(hdf5_file *file);
bool hdf5_close(hdf5_file *file);

/* A netCDF variable or a plain dataset, or a negative id. */
hid_t hdf5_open_variable(const hdf5_file *file, const char *name, hid_t access);

bool hdf5_is_bare_dimension(hid_t dataset);
/* Returns the rank. `limits` may be NULL. */
int hdf5_extent(hid_t dataset, hsize_t *shape, hsize_t *limits);

/* Records that a chunk, or with rank 0 a scalar, lies at this address. */
bool hdf5_place(hdf5_file *file, hid_t dataset, int rank, const int64_t *start,
                unsigned skipped_filters, int64_t size, int64_t address);
/* The address of a chunk, or -1. */
int64_t hdf5_locate(hdf5_file *file, hid_t dataset, const hsize_t *start, int64_t *size,
                    uint32_t *skipped_filters);

hid_t hdf5_number_type(cairn_type type);

#endif
