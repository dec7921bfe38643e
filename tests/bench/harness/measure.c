/* Times a system's writes and restores, and checks every value that it wrote or read. */
#include "tests/bench/harness/harness.h"

#include <string.h>

static void time_write(bench *run, const bench_driver *driver, void *self) {
  bench_clear_output(run);
  double begin = bench_begin(run);
  driver->write(run, self);
  double released = bench_now();
  driver->finish(run, self);
  if (!driver->syncs) bench_sync_output(run);
  double durable = bench_now();
  bench_record(run, "stall", bench_span(run, begin, released));
  bench_record(run, "durable", bench_span(run, begin, durable));
}

static void time_read(bench *run, const bench_driver *driver, void *self, const char *figure) {
  memset(run->tile.memory.bytes, 0, run->tile.memory.size);
  double begin = bench_begin(run);
  driver->read(run, self);
  bench_record(run, figure, bench_span(run, begin, bench_now()));
  bench_check_arrays(run);
}

static void time_restores(bench *run, const bench_driver *driver, void *self) {
  bench_evict_output(run);
  time_read(run, driver, self, "cold");
  bench_cache_output(run);
  time_read(run, driver, self, "warm");
}

void bench_measure(bench *run, const bench_driver *driver, void *self) {
  const bench_options *options = &run->options;
  bool restoring = options->restore && driver->read;
  pages scratch = {0};
  failure why;
  if (options->limits && pages_map(&scratch, run->tile.memory.size, &why) != CAIRN_OK)
    bench_fail("%s", why.message);
  for (int repeat = -options->warm_ups; repeat < options->repeats; repeat++) {
    run->recording = repeat >= 0;
    /* A disk's rate drifts, so each write has a sample of the limit next to it. */
    if (options->limits) bench_limit_copy(run, &scratch);
    if (options->limits) bench_limit_disk(run);
    time_write(run, driver, self);
    if (restoring) time_restores(run, driver, self);
    if (driver->writes_netcdf && (!restoring || repeat == options->repeats - 1))
      bench_check_netcdf(run);
    else if (driver->read && !restoring)
      time_read(run, driver, self, "check");
  }
  pages_unmap(&scratch);
}
