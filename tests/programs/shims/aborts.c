/* Says on standard output what MPI_Abort is given. Unless that is MPI_COMM_WORLD, MPICH ends only
 * the one rank, and srun leaves the others running. */
#include <mpi.h>
#include <stdio.h>

int MPI_Abort(MPI_Comm comm, int code) {
  printf("aborting %s\n", comm == MPI_COMM_WORLD ? "the world" : "a part");
  fflush(stdout);
  return PMPI_Abort(comm, code);
}
