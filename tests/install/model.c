/* The least that a user's program does, as C or as C++. It checkpoints each rank's number. */
#include <cairn.h>

#include <stddef.h>

/* Cairn has a function of this name too, which must stay its own. */
int allocate(void);
int allocate(void) { return 0; }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  cairn_io *io;
  cairn_state *state;
  cairn_clock now = {1, 0, 0, 0, 0, 0, 0};
  MPI_Comm comm;
  int rank, size;
  cairn_init(MPI_COMM_WORLD, NULL, &io, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  cairn_add_state(io, "model", &state);
  cairn_add_dim(state, "x", size, rank, 1);
  cairn_add_field(state, "rank", CAIRN_I32, "x", &rank);
  cairn_checkpoint(io, &now);
  cairn_finalize(io);
  MPI_Finalize();
  return allocate();
}
