/* The arrays and their values, which are smooth with a little noise, and so compress about as
 * badly as a model's. A value depends on its global place alone, so any rank can check any. */
#include "tests/bench/harness/harness.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t hash(uint64_t x) {
  x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
  return (x ^ (x >> 32)) * UINT64_C(0xd6e8feb86659fd93);
}

static int64_t level_points(const bench_options *options) {
  return (int64_t)6 * options->n * options->n;
}

/* Every place of a level, in order or in an order that is the same on all ranks. */
static int64_t *all_places(const bench_options *options, bool shuffled) {
  int64_t *places = NEW(int64_t, level_points(options));
  for (int64_t p = 0; p < level_points(options); p++) {
    int64_t other = shuffled ? (int64_t)((hash(p) >> 16) % (uint64_t)(p + 1)) : p;
    places[p] = places[other];
    places[other] = p;
  }
  return places;
}

static void share_out(int length, int parts, int part, int *start, int *count) {
  *start = length * part / parts;
  *count = length * (part + 1) / parts - *start;
}

void bench_make_tile(bench *run) {
  const bench_options *options = &run->options;
  bench_tile *tile = &run->tile;
  share_out(options->n, options->nx, run->rank % options->nx, &tile->i0, &tile->ni);
  share_out(6 * options->n, options->ny, run->rank / options->nx, &tile->j0, &tile->nj);
  int64_t halo = options->halo, row = tile->ni + 2 * halo;
  tile->points = (int64_t)tile->nj * tile->ni;
  tile->plane = (tile->nj + 2 * halo) * row;
  tile->index = NEW(int64_t, tile->points);
  tile->offset = NEW(int64_t, tile->points);
  int64_t *places = all_places(options, options->shuffled);
  for (int64_t p = 0; p < tile->points; p++) {
    int64_t j = p / tile->ni, i = p % tile->ni;
    tile->index[p] = places[(tile->j0 + j) * options->n + tile->i0 + i];
    tile->offset[p] = (j + halo) * row + i + halo;
  }
  free(places);
  tile->array_bytes = options->levels * tile->plane * (options->float32 ? 4 : 8);
  failure why;
  if (pages_map(&tile->memory, options->arrays * tile->array_bytes, &why) != CAIRN_OK)
    bench_fail("%s", why.message);
}

void *bench_array(const bench *run, int field) {
  return run->tile.memory.bytes + field % run->options.arrays * run->tile.array_bytes;
}

void bench_field_name(int field, char name[BENCH_NAME]) {
  snprintf(name, BENCH_NAME, "field%d", field);
}

/* Gives the points of a tile their values in a field or, unless filling, compares them. */
static void visit(const bench_options *options, const bench_tile *tile, int field, void *array,
                  bool filling) {
  int v = field % options->arrays;
  double *smooth = NEW(double, tile->points), *doubles = array;
  float *floats = array;
  double roughness = options->smooth ? 0 : 1e-3;
  for (int64_t p = 0; p < tile->points; p++) {
    int64_t j = tile->index[p] / options->n, i = tile->index[p] % options->n;
    smooth[p] = 1.5 + sin(0.05 * (double)i + v) * cos(0.03 * (double)j);
    if (options->smooth) smooth[p] = round(32 * smooth[p]) / 32;
  }
  for (int k = 0; k < options->levels; k++) {
    double scale = (1 + v) * 1e-9 * exp(-k / 20.0);
    if (options->smooth) scale = exp2(round(log2(scale)));
    int64_t first = ((int64_t)v * options->levels + k) * level_points(options);
    for (int64_t p = 0; p < tile->points; p++) {
      double noise = (double)(int64_t)(hash(first + tile->index[p]) >> 11) * 0x1p-53;
      double value = scale * (smooth[p] + roughness * noise);
      int64_t at = k * tile->plane + tile->offset[p];
      if (filling && options->float32) floats[at] = (float)value;
      if (filling && !options->float32) doubles[at] = value;
      if (options->float32 ? floats[at] != (float)value : doubles[at] != value)
        bench_fail("field %d is wrong at level %d, point %ld", field, k, (long)tile->index[p]);
    }
  }
  free(smooth);
}

void bench_fill(bench *run) {
  for (int v = 0; v < run->options.arrays; v++)
    visit(&run->options, &run->tile, v, bench_array(run, v), true);
}

void bench_check_arrays(const bench *run) {
  for (int v = 0; v < run->options.arrays; v++)
    visit(&run->options, &run->tile, v, bench_array(run, v), false);
}

void bench_netcdf(int status) {
  if (status != NC_NOERR) bench_fail("netCDF: %s", nc_strerror(status));
}

/* A few ranks share the fields out, since opening a file of many variables is slow. */
void bench_check_netcdf(const bench *run) {
  const bench_options *options = &run->options;
  int readers = MIN(run->size, 4), file = -1, open_state = -1;
  bench_tile whole = {.points = level_points(options), .plane = level_points(options)};
  whole.index = whole.offset = all_places(options, false);
  double *values = NEW(double, whole.plane * options->levels);
  bench_barrier(run);
  for (int v = run->rank; v < options->fields && run->rank < readers; v += readers) {
    if (v % options->states != open_state) {
      if (open_state >= 0) bench_netcdf(nc_close(file));
      open_state = v % options->states;
      char *path = bench_path(run, open_state);
      bench_netcdf(nc_set_chunk_cache(0, 1, 0)); /* or every variable read would keep one */
      bench_netcdf(nc_open(path, NC_NOWRITE, &file));
      free(path);
    }
    char name[BENCH_NAME];
    int id;
    bench_field_name(v, name);
    bench_netcdf(nc_inq_varid(file, name, &id));
    bench_netcdf(nc_get_var(file, id, values));
    visit(options, &whole, v, values, false);
  }
  if (open_state >= 0) bench_netcdf(nc_close(file));
  free(values);
  free(whole.index);
  bench_barrier(run);
}
