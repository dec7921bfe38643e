/* format: binary, the Fortran sequential records of GEOS restarts. The file has no names, types or
 * shapes: a layout says what follows what. */
#ifndef STORE_FORMATS_BINARY_H
#define STORE_FORMATS_BINARY_H

#include "store/formats/format.h"

/* GEOS's header: two records, of the date and of the grid. */
enum { DATE_ITEMS = 6, GRID_ITEMS = 5 };

/* What a layout does not say of a file. */
typedef struct {
  bool big_endian, has_header;
  int32_t header[DATE_ITEMS + GRID_ITEMS];
} binary_style;

/* Takes a layout of float32 fields, and makes float64 of those whose records are twice as long.
 * Whether the file fits is left to the reader. */
void binary_detect_style(const disk_file *file, schema *layout, binary_style *out);

/* Gives the bytes that come before the fields, and where each of those lies. */
void binary_make_template(const schema *layout, const binary_style *style, header_template *out);

/* Refuses a record whose marker is not the length that its field needs. */
int record_check(const char *marker, bool big_endian, int64_t length, int64_t number, failure *why);

#endif
