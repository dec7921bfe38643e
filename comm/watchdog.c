#include "comm/watchdog.h"

#include "common/system.h"

bool watchdog_tick(watchdog *dog) {
  /* A longer gap was spent computing, or with the whole job suspended. */
  const double longest_tick = 0.05;
  double now = seconds_now();
  dog->into_period += MIN(now - dog->last_tick, longest_tick);
  dog->last_tick = now;
  if (dog->limits.usual <= 0 || dog->into_period < dog->limits.usual / PERIODS_IN_A_TIMEOUT)
    return false;
  dog->into_period = 0;
  dog->period++;
  return true;
}

static ping *find_ping(const watchdog *dog, int rank) {
  for (int n = 0; n < dog->unanswered_count; n++)
    if (dog->unanswered[n].rank == rank) return &dog->unanswered[n];
  return NULL;
}

static double limit_for(const watchdog *dog, bool may_compute) {
  return may_compute ? dog->limits.computing : dog->limits.usual;
}

bool watchdog_is_overdue(const watchdog *dog, int64_t periods, bool may_compute) {
  return (double)periods * dog->limits.usual >= PERIODS_IN_A_TIMEOUT * limit_for(dog, may_compute);
}

static void report_silence(const watchdog *dog, ping *sent, awaited other, const char *doing) {
  int64_t periods = dog->period - sent->period;
  int self;
  MPI_Comm_rank(dog->control->comm, &self);
  if (watchdog_is_overdue(dog, periods, other.may_compute)) {
    failure why;
    failure_set(&why, CAIRN_ERR_IO,
                "timeout: %s rank %d has not responded for %g s, while rank %d waits in %s; check "
                "that rank, its node and the network, or if it was only busy, raise timeout",
                other.role, other.rank, limit_for(dog, other.may_compute), self, doing);
    abort_all(&why);
  }
  if (periods < PERIODS_IN_A_TIMEOUT || sent->named) return;
  sent->named = true;
  say("warning: %s rank %d has not responded for %g s, while rank %d waits in %s; it may only be "
      "computing, so the job ends only after %g s. To change that, set timeout",
      other.role, other.rank, dog->limits.usual, self, doing, dog->limits.computing);
}

void watchdog_expect(watchdog *dog, awaited other, const char *doing) {
  ping *earlier = find_ping(dog, other.rank);
  if (!earlier) {
    *APPEND(dog->unanswered, dog->unanswered_count) =
        (ping){.rank = other.rank, .period = dog->period, .may_compute = other.may_compute};
    channel_send(dog->control, other.rank, PING, NO_BODY);
    return;
  }
  /* A rank that has just come back from computing may not have seen the ping yet. */
  other.may_compute |= earlier->may_compute;
  report_silence(dog, earlier, other, doing);
}

void watchdog_say_goodbye(const watchdog *dog, int rank) {
  MPI_Send(NULL, 0, MPI_BYTE, rank, GOODBYE, dog->control->comm);
}

bool watchdog_has_lost_a_rank(const watchdog *dog) {
  return dog->heard_goodbye && dog->period - dog->goodbye_period > PERIODS_IN_A_TIMEOUT;
}

void watchdog_receive(watchdog *dog, const control_message *arrived) {
  if (arrived->kind == PING) channel_send(dog->control, arrived->source, PONG, NO_BODY);
  if (arrived->kind == GOODBYE) dog->heard_goodbye = true;
  /* A ping after a goodbye shows that the model is still at work, in an exit handler. */
  if (arrived->kind == PING || arrived->kind == GOODBYE) dog->goodbye_period = dog->period;
  ping *answered = arrived->kind == PONG ? find_ping(dog, arrived->source) : NULL;
  if (answered) *answered = dog->unanswered[--dog->unanswered_count];
}
