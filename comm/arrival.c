#include "comm/arrival.h"

#include "common/system.h"

enum { ROLL_CALL_TAG = 32749 };
static const char PRESENT[] = "cairn_init is waiting";

typedef struct {
  MPI_Comm world;
  int rank;
  int neighbours[TREE_RADIX + 1], neighbour_count;
  watchdog dog;
} roll_call;

static void find_neighbours(roll_call *self) {
  team tree = {.index = self->rank};
  MPI_Comm_size(self->world, &tree.count);
  if (self->rank) self->neighbours[self->neighbour_count++] = (self->rank - 1) / TREE_RADIX;
  for (int n = 0; n < team_child_count(&tree); n++)
    self->neighbours[self->neighbour_count++] = self->rank * TREE_RADIX + 1 + n;
}

/* It only looks, since a message with this tag may be the model's. */
static bool has_spoken(const roll_call *self, int rank) {
  int found, size = 0;
  MPI_Status status;
  MPI_Iprobe(rank, ROLL_CALL_TAG, self->world, &found, &status);
  if (found) MPI_Get_count(&status, MPI_BYTE, &size);
  return size == sizeof PRESENT;
}

/* A neighbour that has spoken in a roll call, or one that has not; or -1. */
static int find_neighbour(const roll_call *self, bool spoken) {
  for (int n = 0; n < self->neighbour_count; n++)
    if (has_spoken(self, self->neighbours[n]) == spoken) return self->neighbours[n];
  return -1;
}

static int await_answers(const roll_call *self, double seconds) {
  for (double until = seconds_now() + seconds; seconds_now() < until; sleep_for(0.01))
    find_neighbour(self, false);
  return find_neighbour(self, false);
}

static _Noreturn void call_roll(const roll_call *self) {
  const double answer_time = 3, patience = 30;
  MPI_Request sends[LENGTH(self->neighbours)];
  for (int n = 0; n < self->neighbour_count; n++)
    MPI_Isend(PRESENT, sizeof PRESENT, MPI_BYTE, self->neighbours[n], ROLL_CALL_TAG, self->world,
              &sends[n]);
  int missing = await_answers(self, answer_time);
  if (missing < 0) await_answers(self, patience); /* for a rank that can name it */
  failure why;
  failure_set(&why, CAIRN_ERR_IO,
              "timeout: %s has not called cairn_init, in which rank %d waits; every rank of the "
              "communicator must call it. If it was only busy, raise timeout",
              missing < 0 ? "a rank" : text_format("rank %d", missing), self->rank);
  abort_all(&why);
}

/* Rank 0 is enough to warn, unless it is the one that is missing. */
static void watch(roll_call *self) {
  const watchdog *dog = &self->dog;
  if (!watchdog_tick(&self->dog)) return;
  if (watchdog_is_overdue(dog, dog->period, true)) call_roll(self);
  if (dog->period == PERIODS_IN_A_TIMEOUT && self->rank <= 1)
    say("warning: rank %d has waited %g s for every rank to call cairn_init; one may only be "
        "computing, so the job ends, and names it, only after %g s. To change that, set timeout",
        self->rank, dog->limits.usual, dog->limits.computing);
}

void arrival_await(MPI_Comm world, timeouts (*find_limits)(void *context), void *context) {
  const double usual_wait = 1,
               stagger = 0.01; /* so that the ranks do not all read a file at once */
  roll_call self = {.world = world};
  MPI_Comm_rank(world, &self.rank);
  find_neighbours(&self);
  bool has_limits = false;
  MPI_Request barrier;
  MPI_Ibarrier(world, &barrier);
  backoff wait = backoff_start();
  for (int passed; MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE), !passed;) {
    double waited = seconds_now() - wait.last_moved;
    if (!has_limits && (!self.rank || waited > usual_wait + stagger * self.rank)) {
      self.dog.limits = find_limits(context);
      has_limits = true;
    }
    if (has_limits) watch(&self);
    if (waited > usual_wait && find_neighbour(&self, true) >= 0) call_roll(&self);
    sleep_for(backoff_seconds(&wait, false, 1e-3));
  }
}
