/* Reads the layout of a binary restart from the YAML of GEOS's bin2nc. It needs config/, so the
 * store is handed layout_load to call. The caller frees the result with binary_layout_free. */
#ifndef TOOLS_LAYOUT_H
#define TOOLS_LAYOUT_H

#include "store/formats/binary.h"

/* Errors name the file and the line. Free the layout even if these fail. */
int layout_load(binary_layout *out, const char *path, failure *why);
int layout_parse(binary_layout *out, const char *path, const char *bytes, size_t size,
                 failure *why);

#endif
