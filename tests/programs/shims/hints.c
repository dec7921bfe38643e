/* Prints the hints that MPI_File_open is given, as ROMIO prints those that it took. */
#include <mpi.h>
#include <stdio.h>

int MPI_File_open(MPI_Comm comm, const char *path, int mode, MPI_Info hints, MPI_File *file) {
  int count = 0, found;
  if (hints != MPI_INFO_NULL) PMPI_Info_get_nkeys(hints, &count);
  for (int n = 0; n < count; n++) {
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    PMPI_Info_get_nthkey(hints, n, key);
    PMPI_Info_get(hints, key, MPI_MAX_INFO_VAL, value, &found);
    printf("key = %s value = %s\n", key, value);
  }
  return PMPI_File_open(comm, path, mode, hints, file);
}
