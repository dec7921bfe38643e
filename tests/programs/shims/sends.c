/* Logs each message of field data, which alone is sent synchronously. SENDS_LOG gets a line with
 * its sender, its receiver and its size. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int MPI_Issend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request) {
  const char *path = getenv("SENDS_LOG");
  FILE *log = path ? fopen(path, "ae") : NULL;
  if (!log) abort();
  int rank, size;
  PMPI_Comm_rank(comm, &rank);
  PMPI_Type_size(type, &size);
  fprintf(log, "%d %d %ld\n", rank, to, (long)count * size);
  fclose(log);
  return PMPI_Issend(data, count, type, to, tag, comm, request);
}
