/* This process's MPI as a whole: starting it, ending it, and being told of its end. This module
 * also has the abort_quietly of common/abort.h, for programs that are linked with MPI. */
#ifndef COMM_PROCESS_H
#define COMM_PROCESS_H

#include "common/failure.h"

#include <mpi.h>

/* Starts MPI for a model that has not, and returns whether it did. */
bool process_start_mpi(void);
void process_end_mpi(void);
/* Fails once MPI has ended. `call` is what the message says came too late. */
int process_check_mpi(const char *call, failure *why);

/* Whether a second thread may call MPI. */
bool process_is_threaded(void);
int process_rank(MPI_Comm comm);

/* Has MPI_Finalize call `run` first, while all of MPI still works. The newest is called first. It
 * cannot be taken back. */
void process_at_mpi_finalize(void (*run)(void *), void *argument);

#endif
