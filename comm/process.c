#include "comm/process.h"

#include "common/memory.h"
#include "common/system.h"

#include <stdlib.h>

int process_check_mpi(const char *call, failure *why) {
  int finished;
  MPI_Finalized(&finished);
  if (!finished) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s came after MPI had ended; call it before MPI_Finalize, and before the "
              "cairn_finalize of an instance that started MPI",
              call);
}

bool process_start_mpi(void) {
  int started, level;
  failure why;
  if (process_check_mpi("cairn_init", &why)) abort_all(&why);
  MPI_Initialized(&started);
  if (!started) MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  return !started;
}

void process_end_mpi(void) { MPI_Finalize(); }

bool process_is_threaded(void) {
  int level;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

int process_rank(MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

typedef struct {
  void (*run)(void *);
  void *argument;
} finalize_hook;

static int run_hook(MPI_Comm self, int key, void *value, void *unused) {
  (void)self, (void)key, (void)unused;
  finalize_hook own = *(finalize_hook *)value;
  free(value);
  own.run(own.argument);
  return MPI_SUCCESS;
}

/* The standard has MPI_Finalize begin by deleting the attributes of MPI_COMM_SELF. */
void process_at_mpi_finalize(void (*run)(void *), void *argument) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_hook, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key,
                    duplicate(&(finalize_hook){run, argument}, sizeof(finalize_hook)));
  MPI_Comm_free_keyval(&key);
}

/* MPICH tells the launcher only of an abort on MPI_COMM_WORLD. On any other communicator just this
 * rank ends, and srun leaves the rest running. */
void abort_quietly(int code) {
  int started, finished;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (finished) exit(code);
  if (started) {
    await_stderr_read();
    MPI_Abort(MPI_COMM_WORLD, code);
  }
  abort();
}
