/* Checks every value in the files that a command made and, on request, samples the disk's rate. */
#include "tests/bench/harness/harness.h"

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  bench_open_gate(&run, MPI_COMM_WORLD);
  if (run.options.limits) bench_limit_disk(&run);
  bench_check_netcdf(&run);
  bench_finish(&run);
  return 0;
}
