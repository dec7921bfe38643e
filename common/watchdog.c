#include "common/watchdog.h"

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

void watchdog_expect(watchdog *dog, int rank, const char *role, const char *doing) {
  const ping *earlier = find_ping(dog, rank);
  if (!earlier) {
    *APPEND(dog->unanswered, dog->unanswered_count) = (ping){rank, dog->round};
    post_send(dog->mail, rank, PING, NULL);
  } else if (dog->round - earlier->round >= ROUNDS_IN_A_TIMEOUT) {
    int self;
    MPI_Comm_rank(dog->mail->comm, &self);
    failure why;
    failure_set(&why, CAIRN_ERR_IO,
                "timeout: %s rank %d has not responded for %g s, while rank %d waits in %s; check "
                "that rank, its node and the network, or if it was only busy, raise timeout",
                role, rank, dog->timeout, self, doing);
    abort_job(dog->mail->comm, &why);
  }
}

void watchdog_receive(watchdog *dog, const letter *arrived) {
  if (arrived->kind == PING) {
    post_send(dog->mail, arrived->source, PONG, NULL);
    return;
  }
  ping *answered = find_ping(dog, arrived->source);
  if (answered) *answered = dog->unanswered[--dog->unanswered_count];
}
