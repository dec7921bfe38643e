/* Lines a chunked file up with the stripes or blocks of a parallel filesystem. Each sink owns one
 * `stripes`, and chunks.c writes through it.
 *
 * Each writer's region starts on a stripe, so no two writers contend for one. Padding every batch
 * as well could nearly double the file. Instead, the end of one batch is joined to the start of the
 * next, and only whole stripes are written. */
#ifndef STORE_FORMATS_STRIPES_H
#define STORE_FORMATS_STRIPES_H

#include "common/plan.h"
#include "store/disk.h"

#include <pthread.h>

/* The stripe for a state's file on a filesystem that reports this block size, or 0 if lining up
 * would gain nothing or cost too much space. */
int64_t stripe_for(const plan *the_plan, int64_t reported);
/* The length of a whole write: a stripe, or an even part of one that is larger than a batch. */
int64_t stripe_write_bytes(int64_t stripe);

typedef struct stripe_buffer stripe_buffer;

typedef struct {
  int64_t unit; /* 0: batches are written as they are */
  pthread_mutex_t lock;
  stripe_buffer *buffers;
} stripes;

void stripes_start(stripes *out, int64_t stripe);
void stripes_free(stripes *held);

/* For batches that together leave no gap in a region, from any thread and in any order. Errors are
 * bare. */
int stripes_write(stripes *held, const disk_file *file, const char *bytes, int64_t size,
                  int64_t offset, failure *why);
/* After the last batch: writes the end of the region. */
int stripes_flush(stripes *held, const disk_file *file, failure *why);

#endif
