/* What cairn_step costs when nothing is due, as a share of a step of one millisecond. Every kind
 * of trigger is armed, and none fires. */
#include "tests/bench/model.h"

#include <stdlib.h>

enum { STEPS_A_SAMPLE = 500 };
static const double STEP_SECONDS = 1e-3;

static double time_steps(const bench *run, cairn_io *io, cairn_clock *now) {
  double spent = 0;
  for (int i = 0; i < STEPS_A_SAMPLE; i++) {
    for (double end = bench_now() + STEP_SECONDS; bench_now() < end;) continue;
    MPI_Barrier(run->comm); /* as an exchange of halos keeps a model's ranks in step */
    now->step++;
    now->second = (int)(now->step % 60);
    now->minute = (int)(now->step / 60 % 60);
    now->hour = (int)(now->step / 3600);
    bool stop;
    double begin = bench_now();
    cairn_step(io, now, &stop);
    spent += bench_now() - begin;
    if (stop) bench_fail("asked to stop at step %ld", (long)now->step);
  }
  MPI_Allreduce(MPI_IN_PLACE, &spent, 1, MPI_DOUBLE, MPI_MAX, run->comm);
  return spent / STEPS_A_SAMPLE;
}

static void measure(bench *run, model *self) {
  cairn_clock now = {.year = 2000, .month = 1, .day = 2};
  for (int repeat = -run->options.warm_ups; repeat < run->options.repeats; repeat++) {
    run->recording = repeat >= 0;
    bench_record(run, "percent", 100 * time_steps(run, self->io, &now) / STEP_SECONDS);
  }
  cairn_stats stats;
  cairn_wait(self->io);
  cairn_get_stats(self->io, &stats);
  if (stats.published != 0) bench_fail("a checkpoint fell due");
}

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  char *stop_file = text_format("%s/STOP", run.options.directory);
  setenv("CAIRN_DIRECTORY", run.output, true);
  setenv("CAIRN_EVERY", "1 month", true);
  setenv("CAIRN_WALLTIME", "12 hours", true);
  setenv("CAIRN_STOP_FILE", stop_file, true);
  free(stop_file);
  model_run(&run, measure);
  bench_finish(&run);
  return 0;
}
