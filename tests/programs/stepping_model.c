/* A model whose state depends on every step before, for tests that stop it and resume it.
 *
 *   stepping_model LAST_STEP SECONDS_A_STEP single|multiple [handler]
 *
 * It restores, steps until LAST_STEP or until it is told to stop, and at LAST_STEP writes
 * final_<state>.nc. With "handler" it catches SIGUSR1 itself. Each rank appends what it does to
 * the file "events", as lines of JSON. Errors abort, as they do by default. */
#include "tests/programs/driver/player.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { STATES = 2, ROWS = 96, COLUMNS = 250 };
static const char *const names[STATES] = {"atmos", "ocean"};
static volatile sig_atomic_t handled;

typedef struct {
  cairn_state *states[STATES];
  uint64_t cells[STATES][ROWS * COLUMNS];
  int count;
} model;

static void on_signal(int number) { handled = number; }

static void note(const char *event, int64_t step) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  FILE *events = fopen("events", "a");
  require(events != NULL, "events");
  fprintf(events,
          "{\"event\": \"%s\", \"rank\": %d, \"pid\": %d, \"step\": %" PRId64
          ", \"handled\": %d}\n",
          event, rank, (int)getpid(), step, (int)handled);
  require(fclose(events) == 0, "events");
}

static void describe(model *self, cairn_io *io, MPI_Comm comm) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  int first = ROWS * rank / size, rows = ROWS * (rank + 1) / size - first;
  self->count = rows * COLUMNS;
  for (int s = 0; s < STATES; s++) {
    for (int n = 0; n < self->count; n++) self->cells[s][n] = (uint64_t)first * COLUMNS + n + s;
    cairn_add_state(io, names[s], &self->states[s]);
    cairn_add_dim(self->states[s], "y", ROWS, first, rows);
    cairn_add_dim(self->states[s], "x", COLUMNS, 0, COLUMNS);
    cairn_add_field(self->states[s], "cells", CAIRN_U64, "y x", self->cells[s]);
  }
}

/* Each state feeds the other and no step loses a bit, so one wrong value shows for ever. */
static void advance(model *self, cairn_clock *now) {
  now->step++;
  for (int s = 0; s < STATES; s++)
    for (int n = 0; n < self->count; n++)
      self->cells[s][n] = self->cells[s][n] * UINT64_C(6364136223846793005) +
                          (self->cells[1 - s][n] >> 7) + (uint64_t)now->step;
}

static void run_steps(cairn_io *io, MPI_Comm comm, int64_t last_step, double seconds) {
  static model self;
  describe(&self, io, comm);
  cairn_clock now = {0};
  bool found, stop = false;
  cairn_restore(io, &now, &found);
  note("resumed", now.step);
  while (now.step < last_step && !stop) {
    advance(&self, &now);
    nap(seconds);
    cairn_step(io, &now, &stop);
  }
  note(stop ? "stopped" : "finished", now.step);
  for (int s = 0; s < STATES && !stop; s++) {
    char path[32];
    snprintf(path, sizeof path, "final_%s.nc", names[s]);
    cairn_write(self.states[s], path);
  }
}

int main(int argc, char **argv) {
  if (argc < 4) {
    fputs("usage: stepping_model LAST_STEP SECONDS_A_STEP single|multiple [handler]\n", stderr);
    return 2;
  }
  int wanted = strcmp(argv[3], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, given;
  MPI_Init_thread(NULL, NULL, wanted, &given);
  if (argc > 4)
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
  note("started", 0);
  cairn_io *io;
  MPI_Comm comm;
  cairn_init(MPI_COMM_WORLD, NULL, &io, &comm);
  if (comm != MPI_COMM_NULL) run_steps(io, comm, strtoll(argv[1], NULL, 10), strtod(argv[2], NULL));
  int code = cairn_finalize(io);
  if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  note("finalized", 0);
  MPI_Finalize();
  return code;
}
