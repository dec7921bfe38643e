/* Defining a state through netCDF-C, for every format that it knows. */
#ifndef STORE_FORMATS_NETCDF_HEADER_H
#define STORE_FORMATS_NETCDF_HEADER_H

#include "store/formats/format.h"

#include <netcdf.h>

nc_type netcdf_type(cairn_type type);
bool type_from_netcdf(nc_type stored, cairn_type *type);

/* Turns a status into an error about the named thing. */
int netcdf_defined(int status, const char *kind, const char *name, failure *why);

/* Defines the dimensions, variables and attributes. A variable's id is its field's number. crcs may
 * be NULL, for labels of the right length. */
int netcdf_define(int file, const schema *state, const attributes *wanted, const uint32_t *crcs,
                  failure *why);

checksum_label field_label(const field *values, uint32_t crc);
/* Returns whether a label is meant for a variable. With another shape, a tool has made a new array
 * and carried the attribute along. One that is garbled, or of another type, is mislabelled. */
bool label_read(const char *text, cairn_type type, int rank, const int64_t *shape, uint32_t *crc,
                bool *mislabelled);

#endif
