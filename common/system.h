/* Time, threads and signals. */
#ifndef COMMON_SYSTEM_H
#define COMMON_SYSTEM_H

#include "common/failure.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

double seconds_on(clockid_t clock);
static inline double seconds_now(void) { return seconds_on(CLOCK_MONOTONIC); }
struct timespec timespec_of(double seconds);
/* A signal cuts the first short, but not the second. */
void sleep_for(double seconds);
void sleep_through(double seconds);

/* Gives a launcher time to pass on what has been printed. It drops the rest at an abort. */
void await_stderr_read(void);

/* A write past the limit on file size raises SIGXFSZ, which kills. Between these two calls, such a
 * write by this thread only fails. */
sigset_t file_size_signal_block(void);
void file_size_signal_restore(const sigset_t *before);

/* How long ago this process started. */
double process_age(void);

/* The thread takes no signals: those are for the model's. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, failure *why);

#endif
