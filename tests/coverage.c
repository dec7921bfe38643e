/* MPI_Abort ends a process before gcov has saved its counts, so the lines that lead to an abort
 * would seem never to run. A build with CAIRN_COVERAGE renames it, and the library calls this. */
#include <mpi.h>

void __gcov_dump(void);

int MPI_Abort(MPI_Comm comm, int code) {
  __gcov_dump();
  return PMPI_Abort(comm, code);
}
