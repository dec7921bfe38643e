/* The layout of a binary restart, in the YAML of GEOS's bin2nc. */
#ifndef TOOLS_LAYOUT_H
#define TOOLS_LAYOUT_H

#include "common/attributes.h"

/* The fields are float32, since a layout does not give their precision. */
typedef struct {
  schema schema;
  attributes attributes; /* long_name and units */
} layout;

/* Errors name the file and the line. Free the layout even if these fail. */
int layout_load(layout *out, const char *path, failure *why);
int layout_parse(layout *out, const char *path, const char *bytes, size_t size, failure *why);
void layout_free(layout *loaded);

#endif
