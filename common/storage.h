/* How a state is to be stored: config/ fills this in, and store/ acts on it. */
#ifndef COMMON_STORAGE_H
#define COMMON_STORAGE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  FORMAT_NETCDF4,
  FORMAT_HDF5,
  FORMAT_CDF5,
  FORMAT_CDF2,
  FORMAT_CDF1,
  FORMAT_PNETCDF,
  FORMAT_BINARY
} format_id;

/* For the command's help and completion. The first list has those that need no MPI. */
#define STORE_FORMAT_NAMES "netcdf4 hdf5 cdf5 cdf2 cdf1 binary"
#define FORMAT_NAMES STORE_FORMAT_NAMES " pnetcdf"

enum { COMPRESSION_FAST = -1, COMPRESSION_NONE = 0 }; /* or a level, from 1 to 9 */

typedef struct {
  format_id format;
  int compression;
  bool split;          /* a file for each writer */
  int64_t stripe_size; /* 0: as the filesystem says */
} storage;

#endif
