/* Whether a file appears while the model computes, calling neither MPI nor Cairn or, with --poll=1,
 * only cairn_poll once a step. */
#include "tests/bench/model.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const double STEP_SECONDS = 0.01, PATIENCE_SECONDS = 40;

static void measure(bench *run, model *self) {
  char *path = bench_path(run, 0);
  bench_clear_output(run);
  double begin = bench_begin(run);
  model_write(run, self);
  /* On a cluster the writers have cores of their own. The nearest thing here is for the model's
   * thread to take only the time that they leave. */
  setpriority(PRIO_PROCESS, 0, 19);
  while (access(path, F_OK) != 0 && bench_now() < begin + PATIENCE_SECONDS) {
    bench_compute(STEP_SECONDS);
    if (run->options.poll) cairn_poll(self->io);
  }
  double end = bench_now();
  /* A rank that gave up may now let the file appear for the others, so all must have seen it. */
  int appeared = access(path, F_OK) == 0;
  cairn_wait(self->io);
  MPI_Allreduce(MPI_IN_PLACE, &appeared, 1, MPI_INT, MPI_LAND, run->comm);
  bench_record(run, "appeared", appeared);
  bench_record(run, "durable", bench_span(run, begin, end));
  bench_check_netcdf(run);
  free(path);
}

int main(int argc, char **argv) { return model_main(argc, argv, measure); }
