/* Turns a hang into an error that names who is awaited.
 *
 * A rank that waits pings those next to it, and any rank that is inside Cairn answers, however long
 * it has waited itself. So a slow transfer trips nothing, and the one rank that is silent is named
 * by its neighbours. */
#ifndef COMMON_WATCHDOG_H
#define COMMON_WATCHDOG_H

#include "common/post.h"

enum { ROUNDS_IN_A_TIMEOUT = 8 };

typedef struct {
  int rank;
  int64_t round; /* in which it was pinged */
} ping;

typedef struct {
  post *mail;
  double timeout; /* 0: never */
  double last_tick, into_round;
  int64_t round;
  ping *unanswered;
  int unanswered_count;
} watchdog;

/* Call all the while that this rank waits; only such time counts. Returns true when a round starts,
 * and the caller should then name each rank that it depends on. */
bool watchdog_tick(watchdog *dog);
/* role is "compute" or "writer"; doing says where this rank is waiting. */
void watchdog_expect(watchdog *dog, int rank, const char *role, const char *doing);

/* Takes a PING or a PONG. */
void watchdog_receive(watchdog *dog, const letter *arrived);

#endif
