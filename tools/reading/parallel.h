/* Runs the store's work queue for a subcommand that only reads: it chooses how many threads, and
 * shows the progress. */
#ifndef TOOLS_READING_PARALLEL_H
#define TOOLS_READING_PARALLEL_H

#include "store/files/reader.h"
#include "store/files/work_queue.h"

/* Calls `run` for each box of each item. `beside` is a second file that `run` reads, or NULL. */
int read_in_parallel(const queued_variable *items, int count, const datafile *beside,
                     box_handler *run, void *shared, failure *why);

#endif
