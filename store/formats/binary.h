/* format: binary, the Fortran sequential records of GEOS restarts. The file has no names, types or
 * shapes: a layout says what follows what. The layout is a state's own schema, or comes from a
 * set's manifest, or is read from YAML by the command. */
#ifndef STORE_FORMATS_BINARY_H
#define STORE_FORMATS_BINARY_H

#include "store/formats/format.h"

/* What a binary file has beside its fields, as attributes that let it be written again. */
#define HEADER_ATTRIBUTE "cairn_binary_header"
#define BYTE_ORDER_ATTRIBUTE "cairn_binary_byte_order"

/* A layout that a user has given. The fields are float32, since it does not say their precision. */
typedef struct {
  schema schema;
  attributes attributes; /* long_name and units */
} binary_layout;

void binary_layout_free(binary_layout *loaded);

/* Takes a layout of float32 fields, and makes float64 of those whose records are twice as long.
 * Whether the file fits is left to the reader. */
void binary_detect_style(const disk_file *file, schema *layout, binary_style *out);

/* Gives the bytes that come before the fields, and where each of those lies. */
void binary_make_template(const schema *layout, const binary_style *style, header_template *out);

/* Refuses a record whose marker is not the length that its field needs. */
int record_check(const char *marker, bool big_endian, int64_t length, int64_t number, failure *why);

/* The values of a coordinate that a layout implies: first, first + step, and so on. */
typedef struct {
  double first, step;
} even_steps;

even_steps binary_implied_coordinate(const datafile *file, int dim);

/* For the reader's table. */
int binary_describe_file(datafile *file, const struct datafile_options *options, failure *why);
int binary_read_implied(const datafile *file, int variable, const box *part, char *values,
                        failure *why);

#endif
