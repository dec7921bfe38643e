/* Describes a whole HDF5 or netCDF-4 file, for the HDF5 reader's table. netCDF-C does most of it,
 * and HDF5 is asked before and after for what netCDF-C would get wrong. Errors are bare. */
#ifndef STORE_FORMATS_HDF5_DESCRIBE_H
#define STORE_FORMATS_HDF5_DESCRIBE_H

#include "store/files/access.h"

#define LABELS_ATTRIBUTE "DIMENSION_LABELS"

int hdf5_describe_file(datafile *file, const datafile_options *options, failure *why);

/* Describes and maps an ordinary netCDF-4 file, for `values_only`. If it returns false, it has
 * changed nothing. */
bool hdf5_fast_open(datafile *file, const disk_file *disk);
/* Refuses what netCDF-C must not be given. Damage is left for it to find. */
int hdf5_precheck(const disk_file *disk, failure *why);
/* Replaces netCDF-C's error, if the file is sound but is still open, or has what netCDF cannot. */
int hdf5_explain(const disk_file *disk, failure *why);

#endif
