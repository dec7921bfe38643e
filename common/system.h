/* Time and threads. */
#ifndef COMMON_SYSTEM_H
#define COMMON_SYSTEM_H

#include "common/failure.h"

#include <pthread.h>
#include <time.h>

double seconds_on(clockid_t clock);
static inline double seconds_now(void) { return seconds_on(CLOCK_MONOTONIC); }
struct timespec timespec_of(double seconds);
void sleep_for(double seconds);

/* How long ago this process started. */
double process_age(void);

/* The thread takes no signals: those are for the model's. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, failure *why);

#endif
