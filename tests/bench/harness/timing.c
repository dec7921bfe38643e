/* One clock for all ranks, and a barrier that sleeps. With more ranks than cores, one that spun or
 * polled would take the processor from the work that is being timed. */
#include "tests/bench/harness/harness.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct bench_gate {
  atomic_int arrived, round;
};

double bench_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void bench_open_gate(bench *run, MPI_Comm comm) {
  run->comm = comm;
  MPI_Comm_rank(comm, &run->rank);
  char name[BENCH_NAME];
  snprintf(name, sizeof name, "/cairn-bench-%d", (int)getpid());
  MPI_Bcast(name, sizeof name, MPI_CHAR, 0, run->comm);
  int file = shm_open(name, O_CREAT | O_RDWR, 0600);
  if (file < 0 || ftruncate(file, sizeof *run->gate) != 0) bench_fail("cannot make %s", name);
  run->gate = mmap(NULL, sizeof *run->gate, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (run->gate == MAP_FAILED) bench_fail("cannot map %s", name);
  close(file);
  MPI_Barrier(run->comm);
  if (run->rank == 0) shm_unlink(name);
}

void bench_barrier(const bench *run) {
  struct bench_gate *gate = run->gate;
  int round = atomic_load(&gate->round);
  if (atomic_fetch_add(&gate->arrived, 1) == run->size - 1) {
    atomic_store(&gate->arrived, 0);
    atomic_fetch_add(&gate->round, 1);
    syscall(SYS_futex, &gate->round, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
  }
  /* MPI gets a turn now and then, in case another rank awaits a message that this one buffered. */
  const struct timespec nap = {.tv_nsec = 100000000};
  while (atomic_load(&gate->round) == round) {
    int found;
    if (syscall(SYS_futex, &gate->round, FUTEX_WAIT, round, &nap, NULL, 0) != 0)
      MPI_Iprobe(MPI_ANY_SOURCE, 0, run->comm, &found, MPI_STATUS_IGNORE);
  }
}

double bench_begin(const bench *run) {
  bench_barrier(run);
  return bench_now();
}

double bench_span(const bench *run, double begin, double end) {
  double latest[] = {-begin, end};
  bench_barrier(run);
  MPI_Allreduce(MPI_IN_PLACE, latest, 2, MPI_DOUBLE, MPI_MAX, run->comm);
  return latest[0] + latest[1];
}
