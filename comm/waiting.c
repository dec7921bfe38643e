#include "comm/waiting.h"

#include "common/memory.h"
#include "common/system.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

backoff backoff_start(void) { return (backoff){seconds_now()}; }

double backoff_seconds(backoff *wait, bool moved, double longest) {
  const double spin = 50e-6, share = 1.0 / 8;
  double now = seconds_now();
  if (moved) wait->last_moved = now;
  double quiet = now - wait->last_moved;
  return quiet < spin ? 0 : MIN(quiet * share, longest);
}

enum { QUIET, WOKEN, ASLEEP };

struct wake_flag {
  atomic_uint state;
  char rest_of_cache_line[60];
};

void wakeups_open(wakeups *shared, MPI_Comm comm, int pollers) {
  const double cheap_crowd = 16;
  int size;
  MPI_Comm_size(comm, &size);
  MPI_Comm_rank(comm, &shared->rank);
  shared->slowdown = MAX(pollers / cheap_crowd, 1);
  MPI_Aint bytes = shared->rank ? 0 : size * (MPI_Aint)sizeof(wake_flag);
  wake_flag *all;
  /* A site may have chosen windows that cannot be shared, as Open MPI's osc=ucx does. */
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int refused = MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, comm, &all, &shared->window);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  if (refused) return;
  if (bytes) memset(all, 0, bytes); /* a wake-up that this wipes out only lengthens one sleep */
  MPI_Win_shared_query(shared->window, 0, &bytes, &(int){0}, &shared->flags);
}

void wakeups_close(wakeups *shared) {
  if (shared->flags) MPI_Win_free(&shared->window);
  shared->flags = NULL;
}

void wakeups_wake(const wakeups *shared, int rank) {
  if (shared->flags && atomic_exchange(&shared->flags[rank].state, WOKEN) == ASLEEP)
    syscall(SYS_futex, &shared->flags[rank].state, FUTEX_WAKE, 1);
}

/* Does not sleep if the rank has been woken since it last did. Returns whether it was woken. */
static bool sleep_on_flag(wake_flag *own, double seconds) {
  struct timespec length = timespec_of(seconds);
  if (atomic_compare_exchange_strong(&own->state, &(unsigned){QUIET}, ASLEEP))
    syscall(SYS_futex, &own->state, FUTEX_WAIT, ASLEEP, &length);
  return atomic_exchange(&own->state, QUIET) == WOKEN;
}

/* A rank that is never woken still polls, since some transports move data only while both ends do.
 * The gaps double from each wake-up, and grow with the number of ranks, so that they cost little.
 */
void waiting_sleep(const wakeups *shared, backoff *wait, bool moved, double longest) {
  const double shortest = 500e-6;
  if (!shared->flags) {
    sleep_for(backoff_seconds(wait, moved, longest));
    return;
  }
  double seconds = MIN(MAX(seconds_now() - wait->last_moved, shortest), longest * shared->slowdown);
  if (moved || sleep_on_flag(&shared->flags[shared->rank], seconds)) *wait = backoff_start();
}

bool nudge_is_due(nudge_timer *timer) {
  const double first = 0.25, longest = 10;
  double now = seconds_now();
  if (now < timer->next) return false;
  bool has_waited = timer->interval > 0;
  timer->interval = MIN(MAX(2 * timer->interval, first), longest);
  timer->next = now + timer->interval;
  return has_waited;
}
