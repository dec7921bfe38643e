#include "store/formats/stripes.h"

#include <stdlib.h>
#include <string.h>

/* Padding takes at most this share of a file. */
enum { STRIPES_IN_A_REGION = 16 };

int64_t stripe_for(const plan *the_plan, int64_t reported) {
  const schema *state = the_plan->schema;
  if (state->storage.compression) return 0;
  int64_t stripe = state->storage.stripe_size ? state->storage.stripe_size : reported;
  while (stripe > schema_bytes(state) / the_plan->writer_count / STRIPES_IN_A_REGION) stripe /= 2;
  return stripe <= LARGE_ALIGNMENT || stripe % file_alignment() ? 0 : stripe;
}

int64_t stripe_write_bytes(int64_t stripe) {
  int64_t parts = MAX(divide_up(stripe, BATCH_BYTES), 1);
  while (stripe % (parts * file_alignment())) parts++;
  return stripe / parts;
}

/* One write's worth of the file, in which batches meet. */
struct stripe_buffer {
  int64_t start, filled;
  bool in_use;
  pages buffer;
  stripe_buffer *next;
};

void stripes_start(stripes *out, int64_t stripe) {
  *out = (stripes){.unit = stripe_write_bytes(stripe)};
  if (out->unit) pthread_mutex_init(&out->lock, NULL);
}

void stripes_free(stripes *held) {
  for (stripe_buffer *next; held->buffers; held->buffers = next) {
    next = held->buffers->next;
    pages_unmap(&held->buffers->buffer);
    free(held->buffers);
  }
  if (held->unit) pthread_mutex_destroy(&held->lock);
  *held = (stripes){0};
}

/* Under the lock. */
static stripe_buffer *buffer_at(stripes *held, int64_t start) {
  stripe_buffer *spare = NULL;
  for (stripe_buffer *at = held->buffers; at; at = at->next) {
    if (at->in_use && at->start == start) return at;
    if (!at->in_use) spare = at;
  }
  if (!spare) {
    spare = NEW(stripe_buffer, 1);
    spare->next = held->buffers;
    held->buffers = spare;
  }
  *spare =
      (stripe_buffer){.start = start, .in_use = true, .buffer = spare->buffer, .next = spare->next};
  return spare;
}

/* Copies a batch into its buffer. *full is that buffer if the batch was the last, or else NULL. */
static int join(stripes *held, const char *bytes, int64_t size, int64_t offset,
                stripe_buffer **full, failure *why) {
  *full = NULL;
  if (!size) return CAIRN_OK;
  pthread_mutex_lock(&held->lock);
  stripe_buffer *into = buffer_at(held, offset - offset % held->unit);
  int code = pages_map(&into->buffer, held->unit, why);
  pthread_mutex_unlock(&held->lock);
  TRY(code);
  memcpy(into->buffer.bytes + offset % held->unit, bytes, size);
  pthread_mutex_lock(&held->lock);
  if ((into->filled += size) == held->unit) *full = into;
  pthread_mutex_unlock(&held->lock);
  return CAIRN_OK;
}

static int write_buffer(stripes *held, const disk_file *file, stripe_buffer *full, failure *why) {
  if (!full) return CAIRN_OK;
  int code = disk_write(file, full->buffer.bytes, full->filled, full->start, why);
  pthread_mutex_lock(&held->lock);
  full->in_use = false;
  pthread_mutex_unlock(&held->lock);
  return code;
}

int stripes_write(stripes *held, const disk_file *file, const char *bytes, int64_t size,
                  int64_t offset, failure *why) {
  if (!held->unit) return disk_write(file, bytes, size, offset, why);
  int64_t head = MIN(round_up(offset, held->unit) - offset, size);
  int64_t tail = (size - head) % held->unit, whole = size - head - tail;
  /* Both ends go in before any write, so that a slow disk keeps few buffers open. */
  stripe_buffer *first, *last;
  TRY(join(held, bytes, head, offset, &first, why));
  TRY(join(held, bytes + head + whole, tail, offset + head + whole, &last, why));
  TRY(write_buffer(held, file, first, why));
  TRY(disk_write(file, bytes + head, whole, offset + head, why));
  return write_buffer(held, file, last, why);
}

int stripes_flush(stripes *held, const disk_file *file, failure *why) {
  for (stripe_buffer *at = held->buffers; at; at = at->next)
    if (at->in_use) TRY(write_buffer(held, file, at, why));
  return CAIRN_OK;
}
