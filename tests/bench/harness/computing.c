/* The wall time of a model that computes between its checkpoints. Its work is a fixed amount of
 * processor time, which fills every core, so whatever a system does in the background delays the
 * model by the processor time that it takes. Only waiting for the disk can be hidden. */
#include "tests/bench/harness/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CHECKPOINTS = 10 };

static double processor_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static void compute_half_interval(const bench *run) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  double share = (double)MIN(CPU_COUNT(&cores), run->size) / run->size;
  double end = processor_seconds() + share * run->options.interval_ms / 2000;
  while (processor_seconds() < end)
    for (volatile int work = 0; work < 10000; work++) continue;
  bench_barrier(run);
}

static void *sync_directory(void *path) {
  int directory = open(path, O_RDONLY);
  if (directory < 0 || syncfs(directory) != 0) bench_fail("%s: %s", (char *)path, strerror(errno));
  close(directory);
  return NULL;
}

/* A system that does not sync is shown at its best: it closes its file half an interval late, when
 * its own background work is over, and the file is then synced for it while the model goes on. */
static void run_model(bench *run, const bench_driver *driver, void *self) {
  bool writing = run->options.checkpoints, closing = writing && !driver->syncs;
  bool syncing = closing && run->rank == 0;
  pthread_t syncer = {0};
  for (run->checkpoint = 0; run->checkpoint < CHECKPOINTS; run->checkpoint++) {
    if (writing) driver->write(run, self);
    compute_half_interval(run);
    if (closing) driver->finish(run, self);
    if (syncing && run->checkpoint > 0) pthread_join(syncer, NULL);
    if (syncing && pthread_create(&syncer, NULL, sync_directory, run->output) != 0)
      bench_fail("out of threads");
    compute_half_interval(run);
  }
  if (syncing) pthread_join(syncer, NULL);
  if (closing)
    bench_sync_output(run);
  else if (writing)
    driver->finish(run, self);
}

void bench_measure_model(bench *run, const bench_driver *driver, void *self) {
  for (int repeat = 0; repeat < run->options.repeats; repeat++) {
    bench_clear_output(run);
    double begin = bench_begin(run);
    run_model(run, driver, self);
    bench_record(run, "wall", bench_span(run, begin, bench_now()));
    if (!run->options.checkpoints) continue;
    for (run->checkpoint = 0; run->checkpoint < CHECKPOINTS; run->checkpoint++)
      bench_check_output(run, driver, self);
  }
}
