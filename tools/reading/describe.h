/* Puts a file's grid, time and shapes into words, for reports and titles. */
#ifndef TOOLS_DESCRIBE_H
#define TOOLS_DESCRIBE_H

#include "store/files/reader.h"

#include <jansson.h>

typedef struct {
  char text[512];
} phrase;

/* Adds to the end, as much as there is room for. */
void phrase_add(phrase *words, const char *format, ...) PRINTF_LIKE(2, 3);

/* How many of a variable's last dimensions hold a cubed sphere: 2 for MAPL's (6N, N), 3 for
 * (6, N, N), and otherwise 0. */
int cube_rank(const datafile *file, const datafile_variable *values);

/* "" if it is not known. */
phrase describe_grid(const datafile *file);
int describe_time(const datafile *file, phrase *words, failure *why);
/* Why MAPL would not see that the grid is stretched, and what to do; or "". */
phrase describe_stretch_fault(const datafile *file);

/* "72 x 540 x 90", and the same as JSON. */
phrase describe_shape(const datafile *file, const datafile_variable *values);
json_t *shape_json(const datafile *file, const datafile_variable *values);

#endif
