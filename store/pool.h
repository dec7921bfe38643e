/* The threads that touch the disk for one of the server's writers. They never call MPI, so the
 * rank's own thread stays free to move messages and to notice a disk that has stopped. The pool
 * owns the workspaces, and whoever submits a task owns that. */
#ifndef STORE_POOL_H
#define STORE_POOL_H

#include "common/plan.h"
#include "store/disk.h"

/* The metadata thread is one thread that takes its tasks in order. It alone calls netCDF-C and
 * HDF5, which are not thread-safe. */
typedef enum { DISK_QUEUE, METADATA_QUEUE } task_queue;

enum { WORKSPACE_BYTES = BATCH_BYTES + READ_SLACK };

/* A running task's buffers, mapped on first use. */
typedef struct {
  pages chunk, scratch;
} workspace;

void workspace_free(workspace *space);

/* The first member of whatever a task needs. */
typedef struct task {
  int (*run)(struct task *, workspace *); /* on a thread of the pool */
  void (*finish)(struct task *);          /* in pool_collect; may free the task */
  const char *path;                       /* what it works on, for the watchdog */
  failure why;
  struct task *next;
} task;

typedef struct pool pool;

int pool_start(pool **out, int disk_threads, failure *why);
/* Every task must have been collected. */
void pool_stop(pool *threads);

void pool_submit(pool *threads, task_queue which, task *work);
/* Finishes the tasks that have run, and returns whether there were any. */
bool pool_collect(pool *threads);
/* Sleeps, but no longer than until there is something to collect. */
void pool_nap(pool *threads, double seconds);
/* For an owner that sleeps in another way: has `wake` called as each task is done. Call it before
 * the first task. */
void pool_notify(pool *threads, void (*wake)(void *context), void *context);

/* A long task calls this after each step, to show that it is moving. Elsewhere it does nothing. */
void pool_pulse(void);
/* The path of a running task if nothing has moved since the last call, or else NULL. */
const char *pool_stuck_on(pool *threads);

#endif
