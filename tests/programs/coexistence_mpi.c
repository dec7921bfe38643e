/* Models that use MPI and threads in their own ways: coexistence_mpi CASE. */
#include "tests/programs/one_field_model.h"

#include <signal.h>

static model first, second;

static int world_rank(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

static bool mpi_has_ended(void) {
  int ended;
  MPI_Finalized(&ended);
  return ended;
}

static void leaves_mpi_to_cairn(void) {
  if (model_start(&first, MPI_COMM_WORLD, NULL)) model_round_trip(&first, "first.nc", 1);
  model_end(&first);
  CHECK(mpi_has_ended());
}

static void ends_mpi_too_soon(void) {
  MPI_Init(NULL, NULL);
  model_start(&first, MPI_COMM_WORLD, NULL);
  MPI_Finalize();
  cairn_finalize(first.io);
}

static void starts_cairn_too_late(void) {
  MPI_Init(NULL, NULL);
  MPI_Finalize();
  model_start(&first, MPI_COMM_WORLD, NULL);
}

static MPI_Request listen_to_all(MPI_Comm comm, int *into) {
  MPI_Request request;
  MPI_Irecv(into, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
  return request;
}

static void check_silent(MPI_Request request) {
  MPI_Status status;
  int cancelled;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(cancelled);
}

/* World rank 0 never calls Cairn, and the others come in reverse. A receive that matches anything
 * is open on each of the model's communicators. */
static void gives_a_part_of_the_world(void) {
  MPI_Comm part;
  int heard[3];
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() ? 0 : MPI_UNDEFINED, -world_rank(), &part);
  MPI_Request on_world = listen_to_all(MPI_COMM_WORLD, &heard[0]);
  if (part != MPI_COMM_NULL) {
    MPI_Request on_part = listen_to_all(part, &heard[1]);
    if (model_start(&first, part, NULL)) {
      MPI_Request on_model = listen_to_all(first.comm, &heard[2]);
      model_round_trip(&first, "first.nc", 1);
      if (first.rank == 0) printf("the root is world rank %d\n", world_rank());
      check_silent(on_model);
    }
    model_end(&first);
    check_silent(on_part);
    MPI_Comm_free(&part);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  check_silent(on_world);
}

static void step_to(model *self, int step, int offset, bool *stop) {
  model_fill(self, step + offset);
  cairn_step(self->io, &(cairn_clock){.step = step}, stop);
}

/* The halves take different numbers of steps, and free the communicator that Cairn was given. */
static void has_an_instance_on_each_half(void) {
  MPI_Comm half;
  int odd = world_rank() % 2;
  bool stop;
  MPI_Comm_split(MPI_COMM_WORLD, odd, 0, &half);
  bool computes = model_start(&first, half, odd ? "second.yaml" : "first.yaml");
  MPI_Comm_free(&half);
  for (int step = 1; computes && step <= 4 + 2 * odd; step++)
    step_to(&first, step, 100 * odd, &stop);
  model_end(&first);
}

static bool start_both(void) {
  if (!model_start(&first, MPI_COMM_WORLD, "first.yaml")) return false;
  if (model_start(&second, first.comm, "second.yaml")) return true;
  CHECK(!"the second instance has no writers of its own");
  return false;
}

/* The first ends while the second goes on. */
static void has_two_instances_on_the_same_ranks(void) {
  bool stop, computes = start_both();
  for (int step = 1; computes && step <= 4; step++) {
    step_to(&first, step, 0, &stop);
    step_to(&second, step, 100, &stop);
  }
  model_end(&first);
  if (!computes) return;
  step_to(&second, 6, 100, &stop);
  model_end(&second);
}

/* A signal takes effect some steps after it has come. */
static bool stops_soon(model *self, int *step) {
  bool stop = false;
  for (int last = *step + 300; !stop && *step < last; ++*step) step_to(self, *step, 0, &stop);
  return stop;
}

/* Each answers to a signal of its own. */
static void signals_one_of_two_instances(void) {
  int step = 0;
  bool computes = start_both();
  if (computes) {
    raise(SIGUSR1);
    CHECK(stops_soon(&first, &step));
    CHECK(!stops_soon(&second, &step));
  }
  model_end(&first);
  if (!computes) return;
  raise(SIGUSR2);
  CHECK(stops_soon(&second, &step));
  model_end(&second);
}

/* Threads fill the field. Whichever gets there first calls Cairn, while the rest compute on. */
static void has_openmp_threads(void) {
  int threads = 0;
  if (model_start(&first, MPI_COMM_WORLD, NULL)) {
#pragma omp parallel num_threads(3) reduction(+ : threads)
    {
      threads++;
      for (int step = 1; step <= 4; step++) {
#pragma omp for
        for (int i = 0; i < first.count; i++) first.v[i] = first.first + i + step;
#pragma omp single nowait
        cairn_step(first.io, &(cairn_clock){.step = step}, &(bool){false});
#pragma omp for schedule(dynamic, 1000)
        for (int i = 0; i < CELLS; i++) second.v[i] += i;
      }
    }
    CHECK(second.v[CELLS - 1] == 4.0 * (CELLS - 1));
    if (first.rank == 0) printf("%d threads\n", threads);
  }
  model_end(&first);
}

enum { STARTS_NO_MPI = -1 };
#define CASE(run, level)                                                                           \
  { #run, run, level }

static const struct {
  const char *name;
  void (*run)(void);
  int thread_level;
} cases[] = {
    CASE(leaves_mpi_to_cairn, STARTS_NO_MPI),
    CASE(ends_mpi_too_soon, STARTS_NO_MPI),
    CASE(starts_cairn_too_late, STARTS_NO_MPI),
    CASE(gives_a_part_of_the_world, MPI_THREAD_FUNNELED),
    CASE(has_an_instance_on_each_half, MPI_THREAD_FUNNELED),
    CASE(has_two_instances_on_the_same_ranks, MPI_THREAD_MULTIPLE),
    CASE(signals_one_of_two_instances, MPI_THREAD_FUNNELED),
    CASE(has_openmp_threads, MPI_THREAD_SERIALIZED),
    {"has_openmp_threads_and_a_progress_thread", has_openmp_threads, MPI_THREAD_MULTIPLE},
};

int main(int argc, char **argv) {
  for (size_t n = 0; argc == 2 && n < sizeof cases / sizeof *cases; n++) {
    if (strcmp(argv[1], cases[n].name)) continue;
    int level = cases[n].thread_level, given;
    if (level != STARTS_NO_MPI) MPI_Init_thread(NULL, NULL, level, &given);
    cases[n].run();
    if (level != STARTS_NO_MPI) MPI_Finalize();
    return 0;
  }
  return 2;
}
