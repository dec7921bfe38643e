/* What most models do today: gather each level to one rank, which calls netCDF. */
#include "tests/bench/harness/harness.h"

#include <netcdf.h>
#include <stdlib.h>

typedef struct {
  int *counts, *starts; /* of each rank's points in a gathered level */
  int64_t *index;       /* where each gathered point belongs */
  double *gathered, *level;
  int file;
} baseline;

static void plan(const bench *run, baseline *self) {
  int points = (int)run->tile.points, total = 6 * run->options.n * run->options.n;
  *self = (baseline){.counts = NEW(int, run->size),
                     .starts = NEW(int, run->size),
                     .index = NEW(int64_t, total),
                     .gathered = NEW(double, total),
                     .level = NEW(double, total)};
  MPI_Gather(&points, 1, MPI_INT, self->counts, 1, MPI_INT, 0, run->comm);
  for (int r = 1; r < run->size; r++) self->starts[r] = self->starts[r - 1] + self->counts[r - 1];
  MPI_Gatherv(run->tile.index, points, MPI_INT64_T, self->index, self->counts, self->starts,
              MPI_INT64_T, 0, run->comm);
}

static void define_file(const bench *run, baseline *self) {
  char *path = bench_path(run, 0), name[BENCH_NAME];
  int dims[3], id;
  bench_netcdf(nc_create(path, NC_NETCDF4, &self->file));
  bench_netcdf(nc_set_fill(self->file, NC_NOFILL, NULL));
  bench_netcdf(nc_def_dim(self->file, "lev", run->options.levels, &dims[0]));
  bench_netcdf(nc_def_dim(self->file, "lat", (size_t)6 * run->options.n, &dims[1]));
  bench_netcdf(nc_def_dim(self->file, "lon", run->options.n, &dims[2]));
  for (int v = 0; v < run->options.fields; v++) {
    bench_field_name(v, name);
    bench_netcdf(nc_def_var(self->file, name, NC_DOUBLE, 3, dims, &id));
  }
  bench_netcdf(nc_enddef(self->file));
  free(path);
}

static void write_level(const bench *run, baseline *self, int field, size_t k) {
  size_t n = run->options.n;
  const double *mine = (double *)bench_array(run, field) + k * run->tile.points;
  MPI_Gatherv(mine, (int)run->tile.points, MPI_DOUBLE, self->gathered, self->counts, self->starts,
              MPI_DOUBLE, 0, run->comm);
  if (run->rank != 0) return;
  for (size_t p = 0; p < 6 * n * n; p++) self->level[self->index[p]] = self->gathered[p];
  bench_netcdf(nc_put_vara_double(self->file, field, (size_t[]){k, 0, 0}, (size_t[]){1, 6 * n, n},
                                  self->level));
}

static void write_file(bench *run, void *self) {
  if (run->rank == 0) define_file(run, self);
  for (int v = 0; v < run->options.fields; v++)
    for (int k = 0; k < run->options.levels; k++) write_level(run, self, v, k);
}

static void close_file(bench *run, void *self) {
  if (run->rank == 0) bench_netcdf(nc_close(((baseline *)self)->file));
}

int main(int argc, char **argv) {
  bench run;
  baseline self;
  bench_start(&run, argc, argv);
  bench_join(&run, MPI_COMM_WORLD);
  plan(&run, &self);
  bench_measure(&run, &(bench_driver){write_file, close_file, .writes_netcdf = true}, &self);
  free(self.counts);
  free(self.starts);
  free(self.index);
  free(self.gathered);
  free(self.level);
  bench_finish(&run);
  return 0;
}
