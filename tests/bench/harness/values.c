/* The fields' values, which are smooth with a little noise, and so compress about as badly as a
 * model's. A value depends on its global place alone, so any rank can check any. */
#include "tests/bench/harness/harness.h"

#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

/* Makes a tile's values a level at a time, from tables, about as fast as memory can take them. */
typedef struct {
  const bench_options *options;
  const bench_tile *tile;
  int *column, *row; /* of each point */
  uint64_t *noise;   /* likewise */
  double *sines, *cosines;
  double *smooth; /* the present field's pattern */
  void *level;    /* its values at the present level */
} maker;

static uint64_t hash(uint64_t x) {
  x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
  x = (x ^ (x >> 32)) * UINT64_C(0xd6e8feb86659fd93);
  return x ^ (x >> 32);
}

static maker open_maker(const bench_options *options, const bench_tile *tile) {
  maker self = {options,
                tile,
                .column = NEW(int, tile->points),
                .row = NEW(int, tile->points),
                .noise = NEW(uint64_t, tile->points),
                .sines = NEW(double, options->n),
                .cosines = NEW(double, 6 * options->n),
                .smooth = NEW(double, tile->points),
                .level = NEW(double, tile->points)};
  for (int j = 0; j < 6 * options->n; j++) self.cosines[j] = cos(0.03 * j);
  for (int64_t p = 0; p < tile->points; p++) {
    self.column[p] = (int)(tile->index[p] % options->n);
    self.row[p] = (int)(tile->index[p] / options->n);
    self.noise[p] = hash(tile->index[p]) >> 12;
  }
  return self;
}

static void close_maker(maker *self) {
  void *tables[] = {self->column,  self->row,    self->noise, self->sines,
                    self->cosines, self->smooth, self->level};
  for (int i = 0; i < LENGTH(tables); i++) free(tables[i]);
}

static void make_pattern(maker *self, int v) {
  for (int i = 0; i < self->options->n; i++) self->sines[i] = sin(0.05 * i + v);
  for (int64_t p = 0; p < self->tile->points; p++) {
    double smooth = 1.5 + self->sines[self->column[p]] * self->cosines[self->row[p]];
    self->smooth[p] = self->options->smooth ? round(32 * smooth) / 32 : smooth;
  }
}

/* The noise is the mantissa of a number in [1, 2): the point's hash, masked by the level's. */
static void make_level(maker *self, int v, int k) {
  const bench_options *options = self->options;
  double scale = (1 + v) * 1e-9 * exp(-k / 20.0), roughness = options->smooth ? 0 : 1e-3;
  if (options->smooth) scale = exp2(round(log2(scale)));
  uint64_t mask = hash(~((uint64_t)v * options->levels + k)) >> 12 | UINT64_C(0x3ff) << 52;
  const uint64_t *restrict noise = self->noise;
  const double *restrict smooth = self->smooth;
  void *level = self->level;
  bool float32 = options->float32;
  for (int64_t p = 0, points = self->tile->points; p < points; p++) {
    union {
      uint64_t bits;
      double number;
    } random = {noise[p] ^ mask};
    double value = scale * (smooth[p] + roughness * (random.number - 1));
    if (float32)
      ((float *)level)[p] = (float)value;
    else
      ((double *)level)[p] = value;
  }
}

/* Copies the level into a plane of the array or, unless filling, compares the two. */
static bool visit_level(const maker *self, char *plane, bool filling) {
  const bench_tile *tile = self->tile;
  size_t size = bench_value_bytes(self->options);
  bool dense = tile->points == tile->plane;
  for (int64_t p = 0, b = 0; p < tile->points; b++) {
    const bench_block *block = &tile->blocks[b];
    int64_t stretch = dense ? tile->points : block->ni;
    for (int64_t end = p + (int64_t)block->nj * block->ni; p < end; p += stretch) {
      char *held = plane + tile->offset[p] * size, *made = (char *)self->level + p * size;
      if (filling)
        memcpy(held, made, stretch * size);
      else if (memcmp(held, made, stretch * size) != 0)
        return false;
    }
  }
  return true;
}

static void visit(maker *self, int field, char *array, bool filling) {
  int v = field % self->options->arrays, levels = self->options->levels;
  make_pattern(self, v);
  for (int k = 0; k < levels; k++) {
    make_level(self, v, k);
    if (!visit_level(self, array + self->tile->array_bytes / levels * k, filling))
      bench_fail("field %d is wrong at level %d", field, k);
  }
}

static void visit_arrays(const bench *run, bool filling) {
  maker values = open_maker(&run->options, &run->tile);
  for (int v = 0; v < run->options.arrays; v++) visit(&values, v, bench_array(run, v), filling);
  close_maker(&values);
}

void bench_fill(bench *run) { visit_arrays(run, true); }
void bench_wipe(const bench *run) { memset(run->tile.memory.bytes, 0, run->tile.memory.size); }
void bench_check_arrays(const bench *run) { visit_arrays(run, false); }

void bench_netcdf(int status) {
  if (status != NC_NOERR) bench_fail("netCDF: %s", nc_strerror(status));
}

static void check_fields(const bench *run, maker *values, int state, int first, int end) {
  char *path = bench_path(run, state), *array = NEW(char, values->tile->array_bytes);
  int file, id;
  bench_netcdf(nc_set_chunk_cache(0, 1, 0)); /* or every variable read would keep one */
  bench_netcdf(nc_open(path, NC_NOWRITE, &file));
  for (int v = first; v < end; v++) {
    char name[BENCH_NAME];
    bench_field_name(v, name);
    bench_netcdf(nc_inq_varid(file, name, &id));
    bench_netcdf(nc_get_var(file, id, array));
    visit(values, v, array, false);
  }
  bench_netcdf(nc_close(file));
  free(array);
  free(path);
}

/* A few ranks share the fields out, since opening a file of many variables is slow. */
void bench_check_netcdf(const bench *run) {
  int readers = MIN(run->size, 3);
  bench_barrier(run);
  if (run->rank < readers) {
    bench_options whole = run->options;
    whole.nx = whole.ny = whole.blocks = 1;
    whole.halo = whole.shuffled = 0;
    bench_tile tile = bench_make_tile(&whole, 0);
    maker values = open_maker(&whole, &tile);
    for (int s = 0; s < whole.states; s++) {
      int first = MAX(bench_first_field(&whole, s), whole.fields * run->rank / readers);
      int end = MIN(bench_first_field(&whole, s + 1), whole.fields * (run->rank + 1) / readers);
      if (first < end) check_fields(run, &values, s, first, end);
    }
    close_maker(&values);
    bench_free_tile(&tile);
  }
  bench_barrier(run);
}
