/* Where one writer's assembled chunks go. */
#ifndef STORE_SINK_H
#define STORE_SINK_H

#include "store/formats/format.h"
#include "store/formats/stripes.h"
#include "store/pool.h"

#include <pthread.h>

typedef struct {
  const plan *plan;
  char *path;
  int piece; /* which file of a split one */
  disk_file disk;
  int64_t region; /* chunked: where its chunks start */
  stripes stripes;
  placement *placements; /* contiguous */

  pthread_mutex_t lock;
  blob edges; /* the unaligned ends of runs, not yet written */
} sink;

/* One batch. Its chunks lie in `values` as they do in the writer's region. */
typedef struct {
  chunk_iterator first;
  int chunk_count;
  char *values;
  workspace *space;

  /* What cannot be written until the whole window is ready is staged instead: a compressed batch,
   * whose address depends on the sizes before it, or one for PnetCDF. */
  char *staged;
  int64_t staged_bytes;
  blob placed; /* placed_chunks; if staged, with addresses from the start of that */
} write_batch;

bool sink_stages(const schema *state);

/* Takes the rest of a START, as temporary_file_put_target wrote it. */
void sink_get(blob *message, sink *out, const plan *cuts, int writer);
void sink_free(sink *file);

/* Errors are bare. It may overwrite the values. */
int sink_deliver(sink *file, write_batch *batch, failure *why);
/* Writes what is held back, syncs and closes. */
int sink_close(sink *file, failure *why);

#endif
