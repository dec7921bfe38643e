/* SimGrid times the code between MPI calls even when told to ignore it, with two system calls for
 * each that cost as much as all the rest of the simulation. Preloading this stops that clock. */
#include <dlfcn.h>
#include <time.h>

static int (*real)(clockid_t, struct timespec *);

__attribute__((constructor)) static void find_real(void) {
  *(void **)&real = dlsym(RTLD_NEXT, "clock_gettime");
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now) {
  if (!real) find_real(); /* another library's constructor may come first */
  if (clock != CLOCK_THREAD_CPUTIME_ID) return real(clock, now);
  *now = (struct timespec){0};
  return 0;
}
