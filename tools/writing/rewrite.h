/* What convert, split and join share: the options that choose a format and fields. */
#ifndef TOOLS_REWRITE_H
#define TOOLS_REWRITE_H

#include "tools/frame/field_filter.h"
#include "tools/frame/output.h"
#include "tools/writing/spec.h"

#define FORMAT_OPTION                                                                              \
  {                                                                                                \
    "format", "F", "the output's format, if not that of its suffix or of the input",               \
        STORE_FORMAT_NAMES                                                                         \
  }
#define COMPRESSION_OPTION                                                                         \
  {                                                                                                \
    "compression", "C", "none, fast, or a level from 1 to 9; by default, as the input has it",     \
        "none fast 1 2 3 4 5 6 7 8 9"                                                              \
  }

/* Sets the spec's format and compression. `state` is NULL unless the output is a set. */
int choose_storage(const invocation *call, const char *path, const char *state, output_spec *spec,
                   failure *why);

/* A field that is selected brings its coordinates along. */
int choose_fields(field_filter *chosen, output_spec *spec, failure *why);

/* Applies --format, --compression, --select and --drop to a piece, or to a file made of pieces. */
int choose_for_pieces(const invocation *call, const char *path, output_spec *spec, failure *why);

#endif
