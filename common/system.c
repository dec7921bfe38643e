#include "common/system.h"

#include "common/memory.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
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

void sleep_through(double seconds) {
  for (double until = seconds_now() + seconds; seconds_now() < until;)
    sleep_for(until - seconds_now());
}

static bool is_stderr_unread(void) {
  struct stat status;
  int bytes;
  return !fstat(STDERR_FILENO, &status) && S_ISFIFO(status.st_mode) &&
         !ioctl(STDERR_FILENO, FIONREAD, &bytes) && bytes > 0;
}

void await_stderr_read(void) {
  const double patience = 2, poll = 0.01, forwarding = 0.1;
  fflush(stderr); /* the model may have given it a buffer */
  for (double until = seconds_now() + patience; is_stderr_unread() && seconds_now() < until;)
    sleep_for(poll);
  sleep_through(forwarding);
}

static sigset_t file_size_signal(void) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGXFSZ);
  return one;
}

sigset_t file_size_signal_block(void) {
  sigset_t one = file_size_signal(), before;
  pthread_sigmask(SIG_BLOCK, &one, &before);
  return before;
}

void file_size_signal_restore(const sigset_t *before) {
  sigset_t one = file_size_signal();
  if (!sigismember(before, SIGXFSZ)) sigtimedwait(&one, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, before, NULL);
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

static size_t stack_bytes(void) {
  pthread_attr_t defaults;
  size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

/* pthread_create gives the same error for too many threads as for too little memory. */
static int explain_no_thread(int error, failure *why) {
  const size_t mebibyte = 1 << 20, stack = stack_bytes();
  if (memory_is_free((int64_t)(stack + mebibyte)))
    return FAIL(why, CAIRN_ERR_MEMORY,
                "cannot start a thread: %s; raise the limit on processes (ulimit -u, or the "
                "pids.max of the job's cgroup)",
                strerror(error));
  return FAIL(why, CAIRN_ERR_MEMORY,
              "cannot start a thread: there is no room for its stack of %zu MiB; raise the limit "
              "on memory (ulimit -v), or lower the size of a stack (ulimit -s)",
              stack / mebibyte);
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
  return error ? explain_no_thread(error, why) : CAIRN_OK;
}
