#include "comm/pace.h"

#include "common/memory.h"
#include "common/system.h"

pace pace_start(void) { return (pace){seconds_now()}; }

double pace_nap(pace *wait, bool moved, double longest) {
  const double spin = 50e-6, share = 1.0 / 8;
  double now = seconds_now();
  if (moved) wait->last_moved = now;
  double quiet = now - wait->last_moved;
  return quiet < spin ? 0 : MIN(quiet * share, longest);
}
