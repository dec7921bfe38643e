/* Once a rank has had SIGUSR2, its sleeps take no time, but move its clock on. When they have
 * skipped HURRY_SECONDS, it creates the file "hurried", and time is real again. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NAPS_IN_A_SECOND = 20, NANOSECONDS = 1000000000 };

static atomic_long naps_left, naps_skipped;
static long naps_to_skip;

static void begin(int number) {
  (void)number;
  naps_left = naps_to_skip;
}

__attribute__((constructor)) static void install(void) {
  const char *seconds = getenv("HURRY_SECONDS");
  naps_to_skip = seconds ? strtol(seconds, NULL, 10) * NAPS_IN_A_SECOND : 0;
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = begin}, NULL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = (int)syscall(SYS_clock_gettime, clock, now);
  if (result || clock != CLOCK_MONOTONIC) return result;
  long nanoseconds = now->tv_nsec + naps_skipped * (NANOSECONDS / NAPS_IN_A_SECOND);
  now->tv_sec += nanoseconds / NANOSECONDS;
  now->tv_nsec = nanoseconds % NANOSECONDS;
  return 0;
}

/* Cairn's sleeps are never this short, and those of MPICH's own waits are. */
static int is_mpis(const struct timespec *length) {
  return !length->tv_sec && length->tv_nsec < 5000;
}

int nanosleep(const struct timespec *length, struct timespec *left) {
  if (!naps_left || is_mpis(length) || gettid() != getpid())
    return (int)syscall(SYS_nanosleep, length, left);
  naps_skipped++;
  if (!--naps_left) close(open("hurried", O_CREAT | O_WRONLY, 0644));
  return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
