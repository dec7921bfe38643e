/* Joins fortran.F90 to the harness. */
#include "tests/bench/harness/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int n, levels, fields, i0, ni, j0, nj;
} workload;

/* Called from Fortran. */
workload twin_join(bench *run, MPI_Fint comm);
void twin_measure(bench *run, void *state);

/* Written in Fortran. */
void twin_run(bench *run);
void twin_transfer(void *state, bool writes, const char *path, int length);
void twin_wait(void *state);

static void transfer(const bench *run, void *state, bool writes) {
  char *path = bench_path(run, 0);
  twin_transfer(state, writes, path, (int)strlen(path));
  free(path);
}

static void write_state(bench *run, void *state) { transfer(run, state, true); }
static void read_state(bench *run, void *state) { transfer(run, state, false); }

static void finish(bench *run, void *state) {
  (void)run;
  twin_wait(state);
}

workload twin_join(bench *run, MPI_Fint comm) {
  const bench_options *options = &run->options;
  bench_join(run, MPI_Comm_f2c(comm));
  const bench_block *block = run->tile.blocks;
  return (workload){options->n, options->levels, options->fields, block->i0,
                    block->ni,  block->j0,       block->nj};
}

void twin_measure(bench *run, void *state) {
  const bench_driver driver = {write_state, finish, read_state, .syncs = true,
                               .writes_netcdf = true};
  bench_measure(run, &driver, state);
}

int main(int argc, char **argv) {
  bench run;
  char writers[BENCH_NAME];
  bench_start(&run, argc, argv);
  if (run.options.states > 1 || run.options.blocks > 1 || run.options.halo || run.options.float32 ||
      run.options.shuffled)
    bench_fail("the Fortran twin takes one state of dense float64 fields");
  snprintf(writers, sizeof writers, "%d", run.writers);
  setenv("CAIRN_WRITERS", writers, true);
  twin_run(&run);
  bench_finish(&run);
  return 0;
}
