/* Cairn: through writer ranks if there are any, and otherwise inline. */
#include "tests/bench/model.h"

static void finish(bench *run, void *self) {
  (void)run;
  cairn_wait(((model *)self)->io);
}

static void measure(bench *run, model *self) {
  const bench_driver driver = {model_write, finish, model_read, .syncs = true,
                               .writes_netcdf = !run->options.not_netcdf};
  bench_measure(run, &driver, self);
}

int main(int argc, char **argv) { return model_main(argc, argv, measure); }
