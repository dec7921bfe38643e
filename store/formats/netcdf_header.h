/* Writes a header through netCDF-C. The classic formats, netCDF-4 and plain HDF5 all call this,
 * each on a file that it has created in memory. Errors are bare. */
#ifndef STORE_FORMATS_NETCDF_HEADER_H
#define STORE_FORMATS_NETCDF_HEADER_H

#include "store/formats/format.h"

#include <netcdf.h>

/* netcdf_defined, about the header as a whole. */
int netcdf_header_defined(int status, const datafile *header, failure *why);

/* Defines everything, but does not leave define mode. crcs may be NULL, for labels of the right
 * length. */
int netcdf_define(int file, const datafile *header, const uint32_t *crcs, failure *why);
/* The `relabel` of the formats that netCDF-C writes. */
int netcdf_relabel(const datafile *file, const uint32_t *crcs, const disk_file *copy,
                   const char *path, failure *why);

#endif
