/* Times a system's writes and restores, and checks every value that it wrote or read. */
#include "tests/bench/harness/harness.h"

/* Returns the stall. */
static double time_write(bench *run, const bench_driver *driver, void *self) {
  double begin = bench_begin(run);
  driver->write(run, self);
  double released = bench_now();
  driver->finish(run, self);
  if (!driver->syncs) bench_sync_output(run);
  double durable = bench_now(), stall = bench_span(run, begin, released);
  bench_record(run, "stall", stall);
  bench_record(run, "durable", bench_span(run, begin, durable));
  return stall;
}

static double time_read(bench *run, const bench_driver *driver, void *self) {
  bench_wipe(run);
  double begin = bench_begin(run);
  driver->read(run, self);
  double seconds = bench_span(run, begin, bench_now());
  bench_check_arrays(run);
  return seconds;
}

void bench_check_output(bench *run, const bench_driver *driver, void *self) {
  if (driver->writes_netcdf)
    bench_check_netcdf(run);
  else
    time_read(run, driver, self);
}

/* A cold restore doubles as the check of the write before it. The warm ones come last, so that the
 * file is brought into the cache only once. */
static void measure_repeats(bench *run, const bench_driver *driver, void *self) {
  const bench_options *options = &run->options;
  pages scratch = options->limits ? bench_pages(run->tile.memory.size) : (pages){0};
  double first_stall = 0;
  for (int repeat = -options->warm_ups; repeat < options->repeats; repeat++) {
    run->recording = repeat >= 0;
    if (!options->existing) bench_clear_output(run);
    /* A disk's rate drifts, so each write has a sample of the limit next to it. */
    if (options->limits && run->recording) bench_limit_disk(run);
    if (options->limits && run->recording) bench_limit_copy(run, &scratch);
    double stall = options->existing ? 0 : time_write(run, driver, self);
    if (repeat == -options->warm_ups && !run->recording) first_stall = stall;
    if (options->restore) {
      bench_evict_output(run);
      bench_record(run, "cold", time_read(run, driver, self));
    } else if (options->repeats > 0) { /* or it is an input, which its reader will check */
      bench_check_output(run, driver, self);
    }
  }
  pages_unmap(&scratch);
  if (first_stall > 0) bench_record(run, "first_stall", first_stall);
  if (!options->restore) return;
  bench_cache_output(run);
  for (int repeat = 0; repeat < options->repeats; repeat++)
    bench_record(run, "warm", time_read(run, driver, self));
  if (driver->writes_netcdf && !options->existing) bench_check_netcdf(run);
}

void bench_measure(bench *run, const bench_driver *driver, void *self) {
  bench_record(run, "startup", run->starting + bench_span(run, run->since, bench_now()));
  if (run->options.interval_ms)
    bench_measure_model(run, driver, self);
  else
    measure_repeats(run, driver, self);
  run->since = bench_begin(run);
}
