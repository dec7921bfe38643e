#include "common/bell.h"

#include "common/system.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { QUIET, RUNG, ASLEEP };

void bell_ring(bell *sleeper) {
  if (atomic_exchange(&sleeper->state, RUNG) == ASLEEP)
    syscall(SYS_futex, &sleeper->state, FUTEX_WAKE, 1);
}

bool bell_wait(bell *own, double seconds) {
  struct timespec length = timespec_of(seconds);
  if (atomic_compare_exchange_strong(&own->state, &(unsigned){QUIET}, ASLEEP))
    syscall(SYS_futex, &own->state, FUTEX_WAIT, ASLEEP, &length);
  return atomic_exchange(&own->state, QUIET) == RUNG;
}
