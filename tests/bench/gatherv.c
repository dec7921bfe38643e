/* What most models do today: gather each level to one rank, which calls netCDF; and to
 * restore, scatter it. */
#include "tests/bench/harness/harness.h"

#include <netcdf.h>
#include <stdlib.h>

typedef struct {
  int *counts, *starts; /* of each rank's points in a gathered level */
  int64_t *index;       /* where each gathered point belongs */
  void *packed, *gathered, *level;
  int *files; /* one a state */
} baseline;

static void plan(const bench *run, baseline *self) {
  int points = (int)run->tile.points, total = (int)bench_level_points(&run->options);
  *self = (baseline){.counts = NEW(int, run->size),
                     .starts = NEW(int, run->size),
                     .index = NEW(int64_t, total),
                     .packed = NEW(double, points),
                     .files = NEW(int, run->options.states),
                     .gathered = NEW(double, total),
                     .level = NEW(double, total)};
  MPI_Gather(&points, 1, MPI_INT, self->counts, 1, MPI_INT, 0, run->comm);
  for (int r = 1; r < run->size; r++) self->starts[r] = self->starts[r - 1] + self->counts[r - 1];
  MPI_Gatherv(run->tile.index, points, MPI_INT64_T, self->index, self->counts, self->starts,
              MPI_INT64_T, 0, run->comm);
}

/* Copies values to or from their places in a level. */
static void arrange(const bench *run, void *level, const int64_t *places, void *list, int64_t count,
                    bool to_level) {
  float *level32 = level, *list32 = list;
  double *level64 = level, *list64 = list;
  if (run->options.float32 && to_level)
    for (int64_t p = 0; p < count; p++) level32[places[p]] = list32[p];
  else if (run->options.float32)
    for (int64_t p = 0; p < count; p++) list32[p] = level32[places[p]];
  else if (to_level)
    for (int64_t p = 0; p < count; p++) level64[places[p]] = list64[p];
  else
    for (int64_t p = 0; p < count; p++) list64[p] = level64[places[p]];
}

static int create_file(const bench *run, const char *path, int state) {
  const bench_options *options = &run->options;
  char name[BENCH_NAME];
  int file, dims[3], id;
  bench_netcdf(nc_create(path, NC_NETCDF4, &file));
  bench_netcdf(nc_set_fill(file, NC_NOFILL, NULL));
  bench_netcdf(nc_def_dim(file, "lev", options->levels, &dims[0]));
  bench_netcdf(nc_def_dim(file, "lat", (size_t)6 * options->n, &dims[1]));
  bench_netcdf(nc_def_dim(file, "lon", options->n, &dims[2]));
  for (int v = bench_first_field(options, state); v < bench_first_field(options, state + 1); v++) {
    bench_field_name(v, name);
    bench_netcdf(nc_def_var(file, name, options->float32 ? NC_FLOAT : NC_DOUBLE, 3, dims, &id));
  }
  bench_netcdf(nc_enddef(file));
  return file;
}

typedef struct {
  int file, id;
  size_t start[3], count[3];
  void *mine; /* this rank's part */
  MPI_Datatype type;
} slice;

static void write_level(const bench *run, baseline *self, const slice *at) {
  const bench_tile *tile = &run->tile;
  bool dense = tile->plane == tile->points;
  if (!dense) arrange(run, at->mine, tile->offset, self->packed, tile->points, false);
  MPI_Gatherv(dense ? at->mine : self->packed, (int)tile->points, at->type, self->gathered,
              self->counts, self->starts, at->type, 0, run->comm);
  if (run->rank != 0) return;
  arrange(run, self->level, self->index, self->gathered, bench_level_points(&run->options), true);
  bench_netcdf(nc_put_vara(at->file, at->id, at->start, at->count, self->level));
}

static void read_level(const bench *run, baseline *self, const slice *at) {
  const bench_tile *tile = &run->tile;
  bool dense = tile->plane == tile->points;
  if (run->rank == 0) {
    bench_netcdf(nc_get_vara(at->file, at->id, at->start, at->count, self->level));
    arrange(run, self->level, self->index, self->gathered, bench_level_points(&run->options),
            false);
  }
  MPI_Scatterv(self->gathered, self->counts, self->starts, at->type,
               dense ? at->mine : self->packed, (int)tile->points, at->type, 0, run->comm);
  if (!dense) arrange(run, at->mine, tile->offset, self->packed, tile->points, true);
}

static void move_state(const bench *run, baseline *self, int state, bool writing) {
  const bench_options *options = &run->options;
  char *path = bench_path(run, state);
  if (run->rank == 0 && writing) self->files[state] = create_file(run, path, state);
  if (run->rank == 0 && !writing) bench_netcdf(nc_open(path, NC_NOWRITE, &self->files[state]));
  free(path);
  slice at = {.file = self->files[state],
              .count = {1, (size_t)6 * options->n, options->n},
              .type = options->float32 ? MPI_FLOAT : MPI_DOUBLE};
  for (int v = bench_first_field(options, state); v < bench_first_field(options, state + 1); v++) {
    for (int k = 0; k < options->levels; k++) {
      at.start[0] = k;
      at.mine = (char *)bench_array(run, v) + k * run->tile.plane * bench_value_bytes(options);
      (writing ? write_level : read_level)(run, self, &at);
    }
    at.id++;
  }
}

static void write_files(bench *run, void *self) {
  for (int s = 0; s < run->options.states; s++) move_state(run, self, s, true);
}

static void close_files(bench *run, void *self) {
  for (int s = 0; s < run->options.states && run->rank == 0; s++)
    bench_netcdf(nc_close(((baseline *)self)->files[s]));
}

static void read_files(bench *run, void *self) {
  for (int s = 0; s < run->options.states; s++) move_state(run, self, s, false);
  close_files(run, self);
}

int main(int argc, char **argv) {
  bench run;
  baseline self;
  bench_start(&run, argc, argv);
  bench_join(&run, MPI_COMM_WORLD);
  plan(&run, &self);
  /* Scattering would be a slow way to check a write. */
  const bench_driver driver = {write_files, close_files, run.options.restore ? read_files : NULL,
                               .writes_netcdf = true};
  bench_measure(&run, &driver, &self);
  free(self.counts);
  free(self.starts);
  free(self.index);
  free(self.files);
  free(self.packed);
  free(self.gathered);
  free(self.level);
  bench_finish(&run);
  return 0;
}
