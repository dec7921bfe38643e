/* ParallelIO through PnetCDF, with the box rearranger and all fields in one call. Ranks beyond the
 * tiles are its dedicated I/O ranks; without any, two compute ranks do that work. */
#include "tests/bench/harness/harness.h"

#include <pio.h>
#include <stdlib.h>

typedef struct {
  int system, decomposition, file;
  int shape[3];
  int *ids;
  PIO_Offset length; /* of one array */
} peer;

static void check(int status) {
  char message[PIO_MAX_NAME + 1];
  if (status == PIO_NOERR) return;
  PIOc_strerror(status, message);
  bench_fail("ParallelIO: %s", message);
}

/* Dedicated I/O ranks serve inside this call, and then get MPI_COMM_NULL. */
static MPI_Comm start(const bench *run, peer *self) {
  if (run->writers == 0) {
    check(PIOc_Init_Intracomm(MPI_COMM_WORLD, 2, run->size / 2, 0, PIO_REARR_BOX, &self->system));
    return MPI_COMM_WORLD;
  }
  int size = run->size, *ranks = NEW(int, size + run->writers), rank;
  for (int r = 0; r < size + run->writers; r++) ranks[r] = r;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  check(PIOc_init_async(MPI_COMM_WORLD, run->writers, ranks + size, 1, &size, &ranks, NULL, &comm,
                        PIO_REARR_BOX, &self->system));
  free(ranks);
  return rank < size ? comm : MPI_COMM_NULL;
}

static void decompose(const bench *run, peer *self) {
  const bench_tile *tile = &run->tile;
  self->shape[0] = run->options.levels;
  self->shape[1] = 6 * run->options.n;
  self->shape[2] = run->options.n;
  self->length = run->options.levels * tile->points;
  PIO_Offset *map = NEW(PIO_Offset, self->length);
  for (int64_t at = 0; at < self->length; at++)
    map[at] = at / tile->points * self->shape[1] * self->shape[2] + tile->index[at % tile->points];
  check(PIOc_init_decomp(self->system, PIO_DOUBLE, 3, self->shape, (int)self->length, map,
                         &self->decomposition, PIO_REARR_BOX, NULL, NULL));
  free(map);
}

static void write_file(bench *run, void *argument) {
  peer *self = argument;
  char *path = bench_path(run, 0), name[BENCH_NAME];
  const char *dim_names[] = {"lev", "lat", "lon"};
  int type = PIO_IOTYPE_PNETCDF, dims[3], old_fill;
  check(PIOc_createfile(self->system, &self->file, &type, path, PIO_CLOBBER | PIO_64BIT_DATA));
  check(PIOc_set_fill(self->file, NC_NOFILL, &old_fill));
  for (int d = 0; d < 3; d++)
    check(PIOc_def_dim(self->file, dim_names[d], self->shape[d], &dims[d]));
  for (int v = 0; v < run->options.fields; v++) {
    bench_field_name(v, name);
    check(PIOc_def_var(self->file, name, PIO_DOUBLE, 3, dims, &self->ids[v]));
  }
  check(PIOc_enddef(self->file));
  check(PIOc_write_darray_multi(self->file, self->ids, self->decomposition, run->options.fields,
                                self->length, bench_array(run, 0), NULL, NULL, false));
  free(path);
}

static void close_file(bench *run, void *self) {
  (void)run;
  check(PIOc_closefile(((peer *)self)->file));
}

/* The ids are those of the write, which spares ParallelIO a collective call for each name. */
static void read_file(bench *run, void *argument) {
  peer *self = argument;
  char *path = bench_path(run, 0);
  int type = PIO_IOTYPE_PNETCDF;
  check(PIOc_openfile(self->system, &self->file, &type, path, PIO_NOWRITE));
  for (int v = 0; v < run->options.fields; v++)
    check(PIOc_read_darray(self->file, self->ids[v], self->decomposition, self->length,
                           bench_array(run, v)));
  close_file(run, self);
  free(path);
}

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  peer self = {.ids = NEW(int, run.options.fields)};
  /* Room for the whole state, so that it need not flush while the model waits. */
  PIOc_set_buffer_size_limit(2000 * MIB);
  MPI_Comm comm = start(&run, &self);
  if (comm != MPI_COMM_NULL) {
    bench_join(&run, comm);
    decompose(&run, &self);
    bench_measure(&run, &(bench_driver){write_file, close_file, read_file, .writes_netcdf = true},
                  &self);
    check(PIOc_freedecomp(self.system, self.decomposition));
    check(PIOc_free_iosystem(self.system));
  }
  free(self.ids);
  bench_finish(&run);
  return 0;
}
