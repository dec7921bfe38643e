/* Where one writer's batches go. The server keeps a sink for each file that it is writing, and its
 * disk threads hand each batch to the format's `write`. A sink borrows its plan and owns the rest.
 */
#ifndef STORE_SINK_H
#define STORE_SINK_H

#include "store/formats/format.h"
#include "store/formats/runs.h"
#include "store/formats/stripes.h"
#include "store/pool.h"

typedef struct sink {
  const format *format;
  const plan *plan;
  char *path;
  int piece; /* which file of a split one */
  disk_file disk;
  /* For chunks. */
  int64_t region; /* where this writer's start */
  stripes stripes;
  /* For runs. */
  placement *placements;
  held_edges edges;
} sink;

/* One batch. Its chunks lie in `values` as they do in the writer's region. */
typedef struct write_batch {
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

/* Where the writers are to write, as the leader tells them. It owns nothing: it points into the
 * temporary file that gave it, or into the message that it was taken from. */
typedef struct {
  const char *path;
  int64_t stripe;
  const int64_t *regions; /* by writer */
  const placement *placements;
  int region_count, placement_count;
} write_target;

void write_target_put(blob *message, const write_target *target);
write_target write_target_get(blob *message);

bool sink_stages(const format *kind, const schema *state);

void sink_start(sink *out, const format *kind, const plan *the_plan, const write_target *target,
                int writer);
void sink_free(sink *file);

/* The errors of the rest are bare. Between opening and closing, batches go to the format's `write`.
 */
int sink_open(sink *file, failure *why);

/* For compressed batches, once the leader has given them an offset in the file's data. */
int sink_reserve(const sink *file, int64_t offset, int64_t bytes, failure *why);
int sink_write_staged(sink *file, write_batch *batch, int64_t offset, failure *why);
/* Writes what is held back, syncs and closes. */
int sink_close(sink *file, failure *why);

#endif
