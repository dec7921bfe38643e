/* Writing into a contiguous format. */
#ifndef STORE_FORMATS_RUNS_H
#define STORE_FORMATS_RUNS_H

#include "store/sink.h"

int runs_write_batch(sink *file, write_batch *batch, failure *why);
/* Writes what is held back. */
int runs_write_edges(sink *file, failure *why);

/* Writes a box of dense values of `size` bytes, through a buffer with READ_SLACK to spare. Of the
 * sink it needs only the disk, the lock and the edges; sink_close finishes the work. */
int runs_put(sink *file, const pages *buffer, const placement *place, const box *part, int size,
             bool swap, const char *values, failure *why);

#endif
