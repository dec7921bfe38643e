/* What the tables of netcdf4.c and hdf5.c share. Each defines a header once, in memory, as a
 * template that the caller owns. For each file, HDF5 then adds to a copy of it the addresses of the
 * chunks, the checksums, and the attribute values that have changed. */
#ifndef STORE_FORMATS_HDF5_INDEX_H
#define STORE_FORMATS_HDF5_INDEX_H

#include "store/formats/format.h"
#include "store/formats/hdf5_file.h"
#include "store/formats/netcdf_file.h"

/* Takes the header from a file of HDF5's core driver. */
int hdf5_take_template(hid_t file, header_template *out, failure *why);
int hdf5_complete(const header_template *from, const contents *written, metadata *out,
                  failure *why);

/* A name for a file in memory, which no file on disk can have. The caller frees it. */
char *hdf5_memory_name(void);

/* Writes an open attribute, of `size` bytes, and closes it. */
bool hdf5_fill_attribute(hid_t item, const void *values, size_t size);

/* Has netCDF-C define a header in memory, in the given mode. Unless it is NULL, `edit` may then
 * change the file through HDF5. */
int netcdf4_make_header(header_template *out, const datafile *header, int mode,
                        int (*edit)(hid_t file, const datafile *header, failure *why),
                        failure *why);
int64_t hdf5_guess_header(const datafile *header);
int chunks_write_batch(struct sink *file, struct write_batch *batch, failure *why);

/* The members that both tables share. */
#define HDF5_BASED_FORMAT                                                                          \
  .reader = &hdf5_reader, .data = &chunked_data, .has_netcdf_groups = true,                        \
  .guess_header = hdf5_guess_header, .complete = hdf5_complete, .write = chunks_write_batch,       \
  .write_unplaced = netcdf_write_unplaced

#endif
