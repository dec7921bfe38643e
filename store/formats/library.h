/* What it takes to call netCDF-C and HDF5 on files that others wrote: one thread at a time, with
 * memory to spare, and without mistaking a fault of the system for damage. The formats call these
 * for files/. Errors are bare. */
#ifndef STORE_FORMATS_LIBRARY_H
#define STORE_FORMATS_LIBRARY_H

#include "store/disk.h"

void library_lock(void);
void library_unlock(void);

/* netCDF-C and HDF5 call nearly every failure "HDF error", and only errno tells a refusal by the
 * system from damage. So clear errno before their calls. This then gives CAIRN_OK unless the system
 * refused, by errno or by netCDF's status. */
int library_system_fault(int status, const char *action, failure *why);
/* The same, but any other failure is damage. */
int netcdf_read_fault(int status, failure *why);
/* The same for an hdf5_file, given its `why`. */
int hdf5_system_fault(const failure *of_disk, failure *why);
/* Both libraries may crash when memory runs out, so this first makes sure that there is enough for
 * them to open or define so many variables. */
int library_check_memory(int64_t variables, failure *why);
/* Both libraries give zeros for what lies past the end of a file that was cut after it opened. */
int check_not_shortened(const disk_file *disk, failure *why);

/* Turns the status of defining something into an error that names it. */
int netcdf_defined(int status, const char *kind, const char *name, failure *why);

#endif
