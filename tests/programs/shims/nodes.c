/* Makes one machine look like several nodes. NODE_OF_RANK has a digit for each rank: "00011". */
#include <mpi.h>
#include <stdlib.h>

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node) {
  const char *nodes = getenv("NODE_OF_RANK");
  if (!nodes || type != MPI_COMM_TYPE_SHARED)
    return PMPI_Comm_split_type(comm, type, key, info, node);
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return PMPI_Comm_split(comm, nodes[rank], key, node);
}
