/* One file's data on its way through one writer, to the disk or from it. A job owns the stream. The
 * windows take it a part at a time, and add what they find to the job's outcome. */
#ifndef SERVER_STREAM_H
#define SERVER_STREAM_H

#include "comm/transport.h"
#include "server/writer.h"
#include "store/sink.h"

/* What a writer has to report of a job. */
typedef struct {
  failure why;
  field_digest *digests; /* by field */
  double starved;        /* seconds in which the disk had nothing to do */
  blob placed;           /* where each compressed chunk went */
} job_outcome;

typedef struct {
  const writer_context *writer;
  const writer_state *state;
  job_outcome *outcome;
  const char *path; /* as errors show it */
  data_direction way;
  sink *sink;     /* TO_WRITERS */
  bool stages;    /* its batches leave their data in the window, for the job to write */
  source *source; /* FROM_WRITERS */

  chunk_iterator next; /* the first chunk of the next window */
  int open_windows;

  /* For a window that is read in several passes; see window.c. */
  int next_peer;
  uint64_t *window_hashes; /* by window; 0 until a pass has ended */
  int64_t hash_count;
} data_stream;

static inline bool stream_has_more(const data_stream *stream) {
  return !chunk_iterator_ended(&stream->next);
}

#endif
