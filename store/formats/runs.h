/* The data of the contiguous formats, classic netCDF and binary, in which each chunk or box is one
 * or more runs of bytes. The format's tables reach all of this through `contiguous_data`. */
#ifndef STORE_FORMATS_RUNS_H
#define STORE_FORMATS_RUNS_H

#include "store/formats/format.h"

#include <pthread.h>

/* The unaligned ends of runs, not yet written. The sink that has it starts the lock, and frees the
 * bytes. */
typedef struct {
  pthread_mutex_t lock;
  blob bytes;
} held_edges;

/* The `write` of these formats. */
int runs_write_batch(struct sink *file, struct write_batch *batch, failure *why);
int runs_write_edges(held_edges *held, const disk_file *disk, failure *why);

#endif
