/* Ends a job that would otherwise hang, and names the rank that it was waiting for.
 *
 * Its clock runs only while this rank waits, and is counted in periods. At the start of each, the
 * rank pings those that it depends on. A rank that is inside Cairn answers at once, so a ping that
 * stays unanswered for a whole timeout shows which rank has stopped. The network owns the watchdog.
 */
#ifndef COMM_WATCHDOG_H
#define COMM_WATCHDOG_H

#include "comm/channel.h"

enum { PERIODS_IN_A_TIMEOUT = 8 };

/* In seconds; 0 is never. */
typedef struct {
  double usual;
  double
      computing; /* a rank that may only be computing is named after `usual`, but gets this long */
} timeouts;

typedef struct {
  int rank;
  int64_t period; /* in which it was sent */
  bool may_compute, named;
} ping;

typedef struct {
  channel *control;
  timeouts limits;
  double last_tick, into_period;
  int64_t period;
  ping *unanswered;
  int unanswered_count;
  bool heard_goodbye;
  int64_t goodbye_period; /* of that, or of the last ping since */
} watchdog;

/* A rank that this one depends on. */
typedef struct {
  int rank;
  const char *role; /* "compute" or "writer" */
  bool may_compute; /* it need not be inside Cairn yet */
} awaited;

/* Call all the while that this rank waits. Returns true when a period starts, and the caller should
 * then call watchdog_expect for each rank that it depends on. */
bool watchdog_tick(watchdog *dog);
/* `doing` says where this rank is waiting. */
void watchdog_expect(watchdog *dog, awaited other, const char *doing);
/* Whether so many periods of silence end the job. */
bool watchdog_is_overdue(const watchdog *dog, int64_t periods, bool may_compute);

/* Takes a message of comm/'s own. */
void watchdog_receive(watchdog *dog, const control_message *arrived);

/* Tells a rank that this process is exiting, so that its silence can no longer mean computing. It
 * changes nothing here, and so needs no lock. */
void watchdog_say_goodbye(const watchdog *dog, int rank);
/* Whether a rank has said that, and a whole timeout has passed since. */
bool watchdog_has_lost_a_rank(const watchdog *dog);

#endif
