/* The table of `format: pnetcdf`. It is the one format whose data goes through MPI, so it cannot be
 * in the store. Its `write` only stages a batch, and pnetcdf.c hands that to PnetCDF. */
#ifndef SERVER_PNETCDF_FORMAT_H
#define SERVER_PNETCDF_FORMAT_H

#include "store/formats/format.h"

extern const format pnetcdf_format;

#endif
