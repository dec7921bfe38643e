/* On the rank NO_THREADS_RANK, no thread can be started once MPI has its own. */
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

static bool refusing;

int MPI_Init_thread(int *argc, char ***argv, int wanted, int *given) {
  int code = PMPI_Init_thread(argc, argv, wanted, given), rank;
  const char *chosen = getenv("NO_THREADS_RANK");
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  refusing = chosen && strtol(chosen, NULL, 10) == rank;
  return code;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *),
                   void *argument) {
  int (*real)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
  *(void **)&real = dlsym(RTLD_NEXT, "pthread_create");
  return refusing ? EAGAIN : real(thread, options, run, argument);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
