/* Whether a file appears while the model computes, calling neither MPI nor Cairn or, with --poll=1,
 * only cairn_poll once a step. */
#include "tests/bench/model.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const double STEP_SECONDS = 0.01, PATIENCE_SECONDS = 40;

/* On a cluster the writers have cores of their own. The nearest thing here is a model that takes
 * all the time they leave. It has its own thread, since a priority cannot be raised again. */
static void *compute(void *done) {
  setpriority(PRIO_PROCESS, 0, 19);
  while (!atomic_load((atomic_bool *)done)) continue;
  return NULL;
}

static void measure(bench *run, model *self) {
  char *path = bench_path(run, 0);
  bench_clear_output(run);
  double begin = bench_begin(run);
  model_write(run, self);
  atomic_bool done = false;
  pthread_t computing;
  if (pthread_create(&computing, NULL, compute, &done) != 0) bench_fail("out of threads");
  int appeared = false;
  while (!appeared && bench_now() < begin + PATIENCE_SECONDS) {
    usleep((useconds_t)(1e6 * STEP_SECONDS));
    if (run->options.poll) cairn_poll(self->io);
    appeared = access(path, F_OK) == 0;
  }
  double end = bench_now();
  atomic_store(&done, true);
  pthread_join(computing, NULL);
  cairn_wait(self->io);
  /* A rank that gave up may have let the file appear for the others, so all must have seen it. */
  MPI_Allreduce(MPI_IN_PLACE, &appeared, 1, MPI_INT, MPI_LAND, run->comm);
  bench_record(run, "appeared", appeared);
  bench_record(run, "durable", bench_span(run, begin, end));
  bench_check_netcdf(run);
  free(path);
}

int main(int argc, char **argv) { return model_main(argc, argv, measure); }
