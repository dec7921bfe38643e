/* The writing half of the netCDF-4 format. */
#ifndef STORE_NETCDF4_H
#define STORE_NETCDF4_H

#include "server/store/format.h"

int netcdf4_outline(outline *out, const plan *cuts, const attributes *wanted, failure *why);
int netcdf4_complete(const outline *from, const plan *cuts, const attributes *wanted,
                     const uint32_t *crcs, metadata *out, failure *why);

#endif
