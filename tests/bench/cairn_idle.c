/* The share of a core that a writer takes between checkpoints. Run it with one writer. */
#include "tests/bench/model.h"

#include <time.h>
#include <unistd.h>

static const double SAMPLE_SECONDS = 0.5;
static int writer; /* its process */

static double writer_seconds(void) {
  clockid_t clock;
  struct timespec used;
  if (clock_getcpuclockid(writer, &clock) != 0 || clock_gettime(clock, &used) != 0)
    bench_fail("cannot read the processor time of process %d", writer);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static void measure(bench *run, model *self) {
  bench_clear_output(run);
  model_write(run, self);
  cairn_wait(self->io);
  for (int repeat = -run->options.warm_ups; repeat < run->options.repeats; repeat++) {
    run->recording = repeat >= 0;
    double begin = bench_begin(run), before = writer_seconds();
    usleep((useconds_t)(1e6 * SAMPLE_SECONDS));
    bench_record(run, "percent", 100 * (writer_seconds() - before) / (bench_now() - begin));
  }
  bench_check_netcdf(run);
}

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  writer = getpid();
  MPI_Bcast(&writer, 1, MPI_INT, run.size + run.writers - 1, MPI_COMM_WORLD);
  model_run(&run, measure);
  bench_finish(&run);
  return 0;
}
