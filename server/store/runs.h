/* Writing into a contiguous format what comes from no plan. */
#ifndef STORE_RUNS_H
#define STORE_RUNS_H

#include "server/store/sink.h"

/* Writes a box of dense values of `size` bytes, through a buffer with READ_SLACK to spare. Of the
 * sink it needs only the disk, the lock and the edges; sink_close finishes the work. */
int runs_put(sink *file, const pages *buffer, const placement *place, const box *part, int size,
             bool swap, const char *values, failure *why);

#endif
