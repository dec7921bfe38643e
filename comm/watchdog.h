/* Turns a hang into an error that names who is awaited.
 *
 * A rank that waits pings those next to it, and any rank that is inside Cairn answers, however long
 * it has waited itself. So a slow transfer trips nothing, and the one rank that is silent is named
 * by its neighbours. */
#ifndef COMM_WATCHDOG_H
#define COMM_WATCHDOG_H

#include "comm/post.h"

enum { ROUNDS_IN_A_TIMEOUT = 8 };

typedef struct {
  int rank;
  int64_t round; /* in which it was pinged */
  bool may_compute, named;
} ping;

typedef struct {
  post *mail;
  double timeout;         /* 0: never */
  double compute_timeout; /* a rank that may only be computing is named, and then gets this long */
  double last_tick, into_round;
  int64_t round;
  ping *unanswered;
  int unanswered_count;
  bool heard_goodbye;
  int64_t goodbye_round; /* of that, or of the last ping since */
} watchdog;

/* A rank that this one depends on. */
typedef struct {
  int rank;
  const char *role; /* "compute" or "writer" */
  bool may_compute; /* it need not be inside Cairn yet */
} awaited;

/* Call all the while that this rank waits; only such time counts. Returns true when a round starts,
 * and the caller should then name each rank that it depends on. */
bool watchdog_tick(watchdog *dog);
/* doing says where this rank is waiting. */
void watchdog_expect(watchdog *dog, awaited other, const char *doing);
/* Whether so many rounds of silence end the job. */
bool watchdog_is_overdue(const watchdog *dog, int64_t rounds, bool may_compute);

/* Takes a PING or a PONG. */
void watchdog_receive(watchdog *dog, const letter *arrived);

/* Tells a rank that this process is exiting, so that silence can no longer mean computing. It
 * changes nothing here, and so needs no lock. */
void watchdog_say_goodbye(const watchdog *dog, int rank);

#endif
