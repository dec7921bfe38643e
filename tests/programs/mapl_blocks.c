/* MAPL's helpers from C, on 3 ranks that each hold two faces of a C4 cube as blocks with halos.
 * Restores ozone and writes it; an hour later, writes it again with a new field. */
#include <cairn.h>

#include <stddef.h>

enum { N = 4, LEVELS = 3, SIDE = N + 2, RANKS = 3 };

static void add_faces(cairn_state *state, int rank, double q[2][LEVELS][SIDE][SIDE]) {
  for (int b = 0; b < 2; b++) {
    cairn_state *block = state;
    if (b) cairn_add_block(state, &block);
    cairn_cube cube = {N, LEVELS, .lon_count = N, .lat_start = (rank + RANKS * b) * N, N};
    cairn_add_cube(block, &cube);
    cairn_add_field(block, "SPC_O3", CAIRN_F64, "lev lat lon", NULL);
    cairn_bind(block, "SPC_O3", &q[b][0][1][1], (int64_t[]){(int64_t)SIDE * SIDE, SIDE, 1});
  }
}

static void run(cairn_io *io, int rank) {
  double q[2][LEVELS][SIDE][SIDE] = {0}, ak[LEVELS + 1] = {0, 1, 2, 3};
  cairn_clock clock = {0, 2019, 7, 1, 0, 0, 0};
  cairn_state *state;
  bool found, stop;
  cairn_add_state(io, "CHEM_INTERNAL", &state);
  add_faces(state, rank, q);
  cairn_prepare(io);
  cairn_restore(io, &clock, &found);
  cairn_step(io, &clock, &stop);
  cairn_add_field(state, "AK", CAIRN_F64, "edge", ak);
  clock.hour++;
  cairn_checkpoint(io, &clock);
}

int main(int argc, char **argv) {
  cairn_io *io;
  MPI_Comm comm;
  int rank;
  MPI_Init(&argc, &argv);
  cairn_init(MPI_COMM_WORLD, argv[1], &io, &comm);
  if (comm != MPI_COMM_NULL) {
    MPI_Comm_rank(comm, &rank);
    run(io, rank);
    MPI_Comm_free(&comm);
  }
  cairn_finalize(io);
  MPI_Finalize();
  return 0;
}
