/* ParallelIO through PnetCDF, with all of a state's fields in one call. Ranks beyond the
 * tiles are its dedicated I/O ranks; without any, two compute ranks do that work. */
#include "tests/bench/harness/harness.h"

#include <pio.h>
#include <stdlib.h>

typedef struct {
  int system, decomposition, type;
  int *files; /* one a state */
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
  self->length = run->options.levels * tile->plane;
  PIO_Offset *map = NEW(PIO_Offset, self->length);
  for (int64_t at = 0; at < self->length; at++) map[at] = -1; /* a halo is a hole in the map */
  for (int k = 0; k < run->options.levels; k++)
    for (int64_t p = 0; p < tile->points; p++)
      map[k * tile->plane + tile->offset[p]] =
          k * bench_level_points(&run->options) + tile->index[p];
  int rearranger = run->options.subset ? PIO_REARR_SUBSET : PIO_REARR_BOX;
  check(PIOc_init_decomp(self->system, self->type, 3, self->shape, (int)self->length, map,
                         &self->decomposition, rearranger, NULL, NULL));
  free(map);
}

static void write_file(const bench *run, peer *self, int state) {
  const bench_options *options = &run->options;
  char *path = bench_path(run, state), name[BENCH_NAME];
  const char *dim_names[] = {"lev", "lat", "lon"};
  int first = bench_first_field(options, state), end = bench_first_field(options, state + 1);
  int format = PIO_IOTYPE_PNETCDF, file, dims[3], old_fill;
  check(PIOc_createfile(self->system, &file, &format, path, PIO_CLOBBER | PIO_64BIT_DATA));
  check(PIOc_set_fill(file, NC_NOFILL, &old_fill));
  for (int d = 0; d < 3; d++) check(PIOc_def_dim(file, dim_names[d], self->shape[d], &dims[d]));
  for (int v = first; v < end; v++) {
    bench_field_name(v, name);
    check(PIOc_def_var(file, name, self->type, 3, dims, &self->ids[v]));
  }
  check(PIOc_enddef(file));
  for (int v = first; v < end; v += options->arrays)
    check(PIOc_write_darray_multi(file, self->ids + v, self->decomposition,
                                  MIN(options->arrays, end - v), self->length, bench_array(run, v),
                                  NULL, NULL, v + options->arrays < end));
  self->files[state] = file;
  free(path);
}

static void write_files(bench *run, void *self) {
  for (int s = 0; s < run->options.states; s++) write_file(run, self, s);
}

static void close_files(bench *run, void *self) {
  for (int s = 0; s < run->options.states; s++) check(PIOc_closefile(((peer *)self)->files[s]));
}

/* Fields are read by their order, which spares ParallelIO a collective call for each name. It
 * turns to netCDF-C for a file that PnetCDF cannot open. */
static void read_files(bench *run, void *argument) {
  peer *self = argument;
  for (int s = 0; s < run->options.states; s++) {
    char *path = bench_path(run, s);
    int format = PIO_IOTYPE_PNETCDF, first = bench_first_field(&run->options, s);
    check(PIOc_openfile(self->system, &self->files[s], &format, path, PIO_NOWRITE));
    for (int v = first; v < bench_first_field(&run->options, s + 1); v++)
      check(PIOc_read_darray(self->files[s], v - first, self->decomposition, self->length,
                             bench_array(run, v)));
    free(path);
  }
  close_files(run, self);
}

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  peer self = {.type = run.options.float32 ? PIO_FLOAT : PIO_DOUBLE,
               .files = NEW(int, run.options.states),
               .ids = NEW(int, run.options.fields)};
  /* Room for the whole state, so that it need not flush while the model waits. */
  PIOc_set_buffer_size_limit(2000 * MIB);
  MPI_Comm comm = start(&run, &self);
  if (comm != MPI_COMM_NULL) {
    bench_join(&run, comm);
    decompose(&run, &self);
    bench_measure(
        &run, &(bench_driver){write_files, close_files, read_files, .writes_netcdf = true}, &self);
    check(PIOc_freedecomp(self.system, self.decomposition));
    check(PIOc_free_iosystem(self.system));
  }
  free(self.files);
  free(self.ids);
  bench_finish(&run);
  return 0;
}
