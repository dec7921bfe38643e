#include "store/pool.h"

#include "common/system.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
  task *first, *last;
  pthread_cond_t filled;
} queue;

typedef struct {
  pool *pool;
  queue *queue;
  pthread_t thread;
  task *running;
} worker;

struct pool {
  pthread_mutex_t lock;
  queue queues[2], done;
  worker *workers;
  int worker_count;
  /* A stack, so that a few tasks at a time keep to a few buffers, which stay in the cache. */
  workspace *spaces;
  int space_count;
  bool stopping;
  atomic_bool moved;
  atomic_int abort_code;
  void (*wake)(void *context);
  void *context;
};

/* Spares every file routine an argument that only the watchdog and an abort need. */
static _Thread_local pool *own_pool;

void pool_pulse(void) {
  if (own_pool) atomic_store(&own_pool->moved, true);
}

static void relay_abort(int code) { atomic_store(&own_pool->abort_code, code); }

void workspace_free(workspace *space) {
  pages_unmap(&space->chunk);
  pages_unmap(&space->scratch);
}

static void push(queue *tasks, task *work) {
  work->next = NULL;
  *(tasks->first ? &tasks->last->next : &tasks->first) = work;
  tasks->last = work;
  pthread_cond_signal(&tasks->filled);
}

static void *work_until_stopped(void *argument) {
  worker *self = argument;
  pool *threads = self->pool;
  own_pool = threads;
  abort_relay_from_this_thread(relay_abort);
  pthread_mutex_lock(&threads->lock);
  while (!threads->stopping) {
    task *work = self->running = self->queue->first;
    if (!work) {
      pthread_cond_wait(&self->queue->filled, &threads->lock);
      continue;
    }
    self->queue->first = work->next;
    workspace space = threads->spaces[--threads->space_count];
    pthread_mutex_unlock(&threads->lock);
    work->why.code = work->run(work, &space);
    pool_pulse();
    pthread_mutex_lock(&threads->lock);
    threads->spaces[threads->space_count++] = space;
    push(&threads->done, work);
    if (threads->wake) threads->wake(threads->context);
  }
  pthread_mutex_unlock(&threads->lock);
  return NULL;
}

int pool_start(pool **out, int disk_threads, failure *why) {
  pool *threads = *out = NEW(pool, 1);
  pthread_mutex_init(&threads->lock, NULL);
  pthread_cond_init(&threads->queues[DISK_QUEUE].filled, NULL);
  pthread_cond_init(&threads->queues[METADATA_QUEUE].filled, NULL);
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  pthread_cond_init(&threads->done.filled, &steady);
  pthread_condattr_destroy(&steady);

  threads->spaces = NEW(workspace, threads->space_count = disk_threads + 1);
  threads->workers = NEW(worker, disk_threads + 1);
  for (int n = 0; n <= disk_threads; n++, threads->worker_count++) {
    worker *next = &threads->workers[n];
    *next = (worker){.pool = threads, .queue = &threads->queues[n ? DISK_QUEUE : METADATA_QUEUE]};
    TRY(thread_start(&next->thread, work_until_stopped, next, why));
  }
  return CAIRN_OK;
}

void pool_stop(pool *threads) {
  if (!threads) return;
  pthread_mutex_lock(&threads->lock);
  threads->stopping = true;
  for (int n = 0; n < LENGTH(threads->queues); n++)
    pthread_cond_broadcast(&threads->queues[n].filled);
  pthread_mutex_unlock(&threads->lock);
  for (int n = 0; n < threads->worker_count; n++) pthread_join(threads->workers[n].thread, NULL);
  for (int n = 0; n < LENGTH(threads->queues); n++)
    pthread_cond_destroy(&threads->queues[n].filled);
  pthread_cond_destroy(&threads->done.filled);
  pthread_mutex_destroy(&threads->lock);
  for (int n = 0; n < threads->space_count; n++) workspace_free(&threads->spaces[n]);
  free(threads->spaces);
  free(threads->workers);
  free(threads);
}

void pool_submit(pool *threads, task_queue which, task *work) {
  pthread_mutex_lock(&threads->lock);
  push(&threads->queues[which], work);
  pthread_mutex_unlock(&threads->lock);
}

bool pool_collect(pool *threads) {
  if (threads->abort_code) abort_quietly(threads->abort_code);
  pthread_mutex_lock(&threads->lock);
  task *work = threads->done.first;
  threads->done.first = NULL;
  pthread_mutex_unlock(&threads->lock);
  bool any = work != NULL;
  for (task *next; work; work = next) {
    next = work->next;
    work->finish(work);
  }
  return any;
}

void pool_notify(pool *threads, void (*wake)(void *context), void *context) {
  threads->wake = wake;
  threads->context = context;
}

void pool_nap(pool *threads, double seconds) {
  if (seconds <= 0) return;
  struct timespec until = timespec_of(seconds_now() + seconds);
  pthread_mutex_lock(&threads->lock);
  if (!threads->done.first) pthread_cond_timedwait(&threads->done.filled, &threads->lock, &until);
  pthread_mutex_unlock(&threads->lock);
}

const char *pool_stuck_on(pool *threads) {
  if (atomic_exchange(&threads->moved, false)) return NULL;
  const char *path = NULL;
  pthread_mutex_lock(&threads->lock);
  for (int n = 0; n < threads->worker_count; n++)
    if (threads->workers[n].running) path = threads->workers[n].running->path;
  pthread_mutex_unlock(&threads->lock);
  return path;
}
