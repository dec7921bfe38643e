/* Works through the boxes of some variables on several threads, in bounded memory. Everything that
 * the command does with all of a file's values goes through this: writing, checksums, comparisons
 * and statistics. (The server's writers use pool.h instead, because they must not block.)
 *
 * The threads and their buffers last for one call of work_queue_run. */
#ifndef STORE_FILES_WORK_QUEUE_H
#define STORE_FILES_WORK_QUEUE_H

#include "store/datafile.h"
#include "store/pool.h"

#include <pthread.h>

/* A login node's cores are not all ours to take. */
enum { MOST_QUEUE_THREADS = 16 };

typedef struct {
  const datafile *file;
  int variable;
  void *context;
} queued_variable;

/* One box, as a thread is given it. */
typedef struct box_task {
  const queued_variable *item;
  box box;
  int64_t number;   /* within its variable, as datafile_box counts */
  int64_t sequence; /* among all the boxes of the queue */
  bool ends_batch;
  int batch_index;   /* how many boxes of the batch came before it */
  int thread;        /* below MOST_QUEUE_THREADS */
  workspace *spaces; /* two, which are the thread's own */
  void *shared;
  pthread_mutex_t *lock; /* for what the threads share */
} box_task;

typedef int box_handler(const box_task *work, failure *why);

typedef struct {
  const queued_variable *items;
  int count;
  box_handler *run;
  void *shared;
  int threads;
  /* A thread takes as many boxes in a row as fit in this, and at least one. */
  int64_t batch_bytes;
  void (*progress)(int64_t bytes);
  /* Other work for the calling thread, which otherwise takes boxes too. May be NULL. */
  int (*meanwhile)(void *shared, failure *why);
} work_queue;

/* It ends at the first error. */
int work_queue_run(const work_queue *queue, failure *why);

#endif
