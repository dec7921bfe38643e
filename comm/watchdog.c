#include "comm/watchdog.h"

#include "common/system.h"

bool watchdog_tick(watchdog *dog) {
  /* A longer gap was spent computing, or with the whole job suspended. */
  const double longest_tick = 0.05;
  double now = seconds_now();
  dog->into_round += MIN(now - dog->last_tick, longest_tick);
  dog->last_tick = now;
  if (dog->timeout <= 0 || dog->into_round < dog->timeout / ROUNDS_IN_A_TIMEOUT) return false;
  dog->into_round = 0;
  dog->round++;
  return true;
}

static ping *find_ping(const watchdog *dog, int rank) {
  for (int n = 0; n < dog->unanswered_count; n++)
    if (dog->unanswered[n].rank == rank) return &dog->unanswered[n];
  return NULL;
}

static double limit_for(const watchdog *dog, bool may_compute) {
  return may_compute ? dog->compute_timeout : dog->timeout;
}

bool watchdog_is_overdue(const watchdog *dog, int64_t rounds, bool may_compute) {
  return (double)rounds * dog->timeout >= ROUNDS_IN_A_TIMEOUT * limit_for(dog, may_compute);
}

static void report_silence(const watchdog *dog, ping *sent, awaited other, const char *doing) {
  int64_t rounds = dog->round - sent->round;
  int self;
  MPI_Comm_rank(dog->mail->comm, &self);
  if (watchdog_is_overdue(dog, rounds, other.may_compute)) {
    failure why;
    failure_set(&why, CAIRN_ERR_IO,
                "timeout: %s rank %d has not responded for %g s, while rank %d waits in %s; check "
                "that rank, its node and the network, or if it was only busy, raise timeout",
                other.role, other.rank, limit_for(dog, other.may_compute), self, doing);
    abort_all(&why);
  }
  if (rounds < ROUNDS_IN_A_TIMEOUT || sent->named) return;
  sent->named = true;
  say("warning: %s rank %d has not responded for %g s, while rank %d waits in %s; it may only be "
      "computing, so the job ends only after %g s. To change that, set timeout",
      other.role, other.rank, dog->timeout, self, doing, dog->compute_timeout);
}

void watchdog_expect(watchdog *dog, awaited other, const char *doing) {
  ping *earlier = find_ping(dog, other.rank);
  if (!earlier) {
    *APPEND(dog->unanswered, dog->unanswered_count) =
        (ping){.rank = other.rank, .round = dog->round, .may_compute = other.may_compute};
    post_send(dog->mail, other.rank, PING, NULL);
    return;
  }
  /* A rank that has just come back from computing may not have seen the ping yet. */
  other.may_compute |= earlier->may_compute;
  report_silence(dog, earlier, other, doing);
}

/* A goodbye is a PONG with a body. */
void watchdog_say_goodbye(const watchdog *dog, int rank) {
  MPI_Send("", 1, MPI_BYTE, rank, PONG, dog->mail->comm);
}

void watchdog_receive(watchdog *dog, const letter *arrived) {
  if (arrived->kind == PING) {
    post_send(dog->mail, arrived->source, PONG, NULL);
    dog->goodbye_round = dog->round; /* the model is still at work, in an exit handler */
  } else if (arrived->body.size) {
    dog->heard_goodbye = true;
    dog->goodbye_round = dog->round;
  } else {
    ping *answered = find_ping(dog, arrived->source);
    if (answered) *answered = dog->unanswered[--dog->unanswered_count];
  }
}
