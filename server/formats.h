/* The formats that the writers know: those of the store, and those that need MPI. */
#ifndef SERVER_FORMATS_H
#define SERVER_FORMATS_H

#include "store/formats/format.h"

/* As format_of, but with the tables that need MPI in the place of the store's stand-ins. */
const format *writer_format(const schema *state);

#endif
