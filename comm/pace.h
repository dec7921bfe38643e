/* Blocking MPI calls spin, so every wait is a loop of polls and naps. */
#ifndef COMM_PACE_H
#define COMM_PACE_H

#include <stdbool.h>

typedef struct {
  double last_moved;
} pace;

pace pace_start(void);
/* How long to nap: a small share of the time since anything happened, which keeps both the delay
 * and the cost small. */
double pace_nap(pace *wait, bool moved, double longest);

#endif
