/* What a disk thread does with a few chunks: assemble, checksum and write them; or read, checksum
 * and deal them out. A window owns its batches. */
#ifndef SERVER_BATCH_H
#define SERVER_BATCH_H

#include "server/stream.h"

/* What one chunk adds to its field's digest. */
typedef struct {
  int field;
  field_digest digest;
} digest_share;

typedef struct {
  task task;
  const data_stream *stream;
  write_batch chunks;
  digest_share *shares; /* one a chunk */
  task_queue queue;

  struct window *window;
  char *buffer; /* the window's, which holds a message for each peer */
  int64_t window_bytes;
  const int64_t *starts; /* where each peer's message starts in it, or -1 if it has none */
  int64_t *taken;        /* how much of each message is for earlier chunks */
} batch;

/* How much of its peer's message a claim takes up, for one chunk. */
int64_t claim_bytes(data_direction way, const claim *owner, const chunk_iterator *chunk);

/* Adds the file, the field and the rank to a bare error of writing, and yields its code. */
int batch_result(const batch *work, int code, failure *why);

/* The `run` of its task. */
int batch_write(task *work, workspace *space);
int batch_read(task *work, workspace *space);

#endif
