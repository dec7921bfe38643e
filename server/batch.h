/* What a disk thread does with a few chunks: assemble, checksum and write them; or read, checksum
 * and deal them out. */
#ifndef SERVER_BATCH_H
#define SERVER_BATCH_H

#include "server/writer.h"

typedef struct {
  int field;
  field_digest digest;
} share;

typedef struct batch {
  task task;
  job *job;
  write_batch load;
  share *shares; /* one a chunk */
  task_queue queue;

  char *buffer; /* the window's */
  int64_t window_bytes;
  const int64_t *starts; /* where each peer's message starts in it, or -1 if it has none */
  int64_t *taken;        /* how much of each message is for earlier chunks */
  struct window *window;
} batch;

/* How much of its peer's message a claim takes up, for one chunk. */
int64_t claim_bytes(job_kind kind, const claim *owner, const chunk_iterator *chunk);

/* Says where a bare error of writing happened, and yields its code. */
int batch_result(const batch *work, int code, failure *why);

int batch_write(task *work, workspace *space);
int batch_read(task *work, workspace *space);

#endif
