/* format: binary, the Fortran sequential records of GEOS restarts. The file has no names, types or
 * shapes: a layout says what follows what. */
#ifndef STORE_BINARY_H
#define STORE_BINARY_H

#include "server/store/format.h"

/* Refuses a record whose marker is not the length that its field needs. */
int record_check(const char *marker, bool big_endian, int64_t length, int64_t number, failure *why);

#endif
