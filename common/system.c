#include "common/system.h"

#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timespec timespec_of(double seconds) {
  time_t whole = (time_t)seconds;
  return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

void sleep_for(double seconds) {
  struct timespec length = timespec_of(seconds);
  if (seconds > 0) nanosleep(&length, NULL);
}

double process_age(void) {
  enum { FIELDS_FROM_NAME_TO_START = 20 };
  char line[1024] = "";
  FILE *file = fopen("/proc/self/stat", "re");
  if (!file) return 0;
  const char *at = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
  fclose(file);
  for (int n = 0; at && n < FIELDS_FROM_NAME_TO_START; n++) at = strchr(at + 1, ' ');
  if (!at) return 0;
  return seconds_on(CLOCK_BOOTTIME) - (double)strtoll(at, NULL, 10) / (double)sysconf(_SC_CLK_TCK);
}

/* A thread inherits its maker's signal mask and floating-point modes. It must take none of the
 * model's signals, and HDF5 1.14 crashes if it starts in any but the usual rounding mode. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, failure *why) {
  sigset_t all, before;
  fenv_t modes;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  fegetenv(&modes);
  fesetenv(FE_DFL_ENV);
  int error = pthread_create(thread, NULL, run, argument);
  fesetenv(&modes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MEMORY, "cannot start a thread: %s; raise the limit (ulimit -u)",
              strerror(error));
}
