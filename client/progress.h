/* Keeps field data and control messages moving on a compute rank: while it waits, when it polls,
 * and on a thread of its own if MPI allows one. */
#ifndef CLIENT_PROGRESS_H
#define CLIENT_PROGRESS_H

#include "client/cairn.h"
#include "comm/waiting.h"
#include "common/failure.h"

#include <pthread.h>

typedef struct {
  bool running, stopping;
  pthread_t thread;
  pthread_mutex_t lock; /* held throughout every call that uses MPI */
  pthread_cond_t work;
  double last_poll;
} progress_thread;

/* It starts none in inline mode, or without MPI_THREAD_MULTIPLE. */
int progress_start(cairn_io *io, failure *why);
void progress_stop(cairn_io *io);
void progress_lock(cairn_io *io);
void progress_unlock(cairn_io *io);

/* The rest need the lock. This one returns whether anything moved. */
bool progress_once(cairn_io *io);
/* Moves data for a small share of the time since it last did. */
void progress_poll(cairn_io *io);

/* One turn of a wait: makes progress, or sleeps. The watchdog runs meanwhile. */
void progress_wait(cairn_io *io, backoff *wait);
#define AWAIT(io, condition)                                                                       \
  for (backoff await_backoff = backoff_start(); !(condition);) progress_wait(io, &await_backoff)

#endif
