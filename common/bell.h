/* Wakes a sleeping thread, which may be another process's if the bell lies in shared memory. It has
 * no lock, so a rank that is stopped or killed cannot hold up those who ring it. */
#ifndef COMMON_BELL_H
#define COMMON_BELL_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
  atomic_uint state; /* starts at 0 */
  char rest_of_cache_line[60];
} bell;

void bell_ring(bell *sleeper);
/* Sleeps, unless the bell has rung since the last wait. Returns whether it rang. One thread alone
 * may wait on a bell. */
bool bell_wait(bell *own, double seconds);

#endif
