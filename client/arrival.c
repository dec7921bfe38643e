/* The start of cairn_init, before Cairn has a communicator of its own to watch on.
 *
 * A barrier shows that a rank is missing, but not which. Messages on the model's communicator would
 * tell, but the model could receive them. So they are sent only once the job is to end anyway: in a
 * roll call, each rank that is here tells its neighbours in a tree, and names one that is silent.
 */
#include "client/client.h"
#include "common/system.h"

enum { ROLL_CALL_TAG = 32749 };
static const char PRESENT[] = "cairn_init is waiting";

typedef struct {
  MPI_Comm world;
  int rank;
  int neighbours[TREE_RADIX + 1], neighbour_count;
  watchdog dog;
} waiting;

static void find_neighbours(waiting *self) {
  team tree = {.index = self->rank};
  MPI_Comm_size(self->world, &tree.count);
  if (self->rank) self->neighbours[self->neighbour_count++] = (self->rank - 1) / TREE_RADIX;
  for (int n = 0; n < team_child_count(&tree); n++)
    self->neighbours[self->neighbour_count++] = self->rank * TREE_RADIX + 1 + n;
}

/* It only looks, since a message with this tag may be the model's. */
static bool has_spoken(const waiting *self, int rank) {
  int found, size = 0;
  MPI_Status status;
  MPI_Iprobe(rank, ROLL_CALL_TAG, self->world, &found, &status);
  if (found) MPI_Get_count(&status, MPI_BYTE, &size);
  return size == sizeof PRESENT;
}

/* A neighbour that has spoken in a roll call, or one that has not; or -1. */
static int find_neighbour(const waiting *self, bool spoken) {
  for (int n = 0; n < self->neighbour_count; n++)
    if (has_spoken(self, self->neighbours[n]) == spoken) return self->neighbours[n];
  return -1;
}

static int await_answers(const waiting *self, double seconds) {
  for (double until = seconds_now() + seconds; seconds_now() < until; sleep_for(0.01))
    find_neighbour(self, false);
  return find_neighbour(self, false);
}

static _Noreturn void call_roll(const waiting *self) {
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
static void watch(waiting *self) {
  const watchdog *dog = &self->dog;
  if (!watchdog_tick(&self->dog)) return;
  if (watchdog_is_overdue(dog, dog->round, true)) call_roll(self);
  if (dog->round == ROUNDS_IN_A_TIMEOUT && self->rank <= 1)
    say("warning: rank %d has waited %g s for every rank to call cairn_init; one may only be "
        "computing, so the job ends, and names it, only after %g s. To change that, set timeout",
        self->rank, dog->timeout, dog->compute_timeout);
}

/* The missing rank may be rank 0, so in time each of the others reads the timeout for itself. They
 * take turns, to spare the filesystem. */
void arrival_await(cairn_io *io, MPI_Comm world, const char *config_path) {
  const double usual_wait = 1, turn = 0.01;
  waiting self = {.world = world, .rank = io->net.rank};
  find_neighbours(&self);
  bool has_settings = self.rank == 0;
  MPI_Request barrier;
  MPI_Ibarrier(world, &barrier);
  pace wait = pace_start();
  for (int passed; MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE), !passed;) {
    double waited = seconds_now() - wait.last_moved;
    if (!has_settings && waited > usual_wait + turn * self.rank) {
      settings_load(&io->settings, config_path, &(failure){0});
      has_settings = true;
    }
    watch_as_set(&self.dog, &io->settings);
    if (has_settings) watch(&self);
    if (waited > usual_wait && find_neighbour(&self, true) >= 0) call_roll(&self);
    sleep_for(pace_nap(&wait, false, 1e-3));
  }
}
