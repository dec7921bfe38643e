/* ADIOS2's BP5 engine, writing in the background. Its files are not netCDF. */
#include "tests/bench/harness/harness.h"

#include <adios2_c.h>
#include <stdlib.h>

/* The default of one aggregator makes every rank wait its turn at one file. */
static const char PARAMETERS[] = "AsyncWrite=Naive,NumAggregators=12,AggregationType="
                                 "EveryoneWritesSerial,StatsLevel=0,Profile=off";

/* One state's. */
typedef struct {
  adios2_io *writing, *reading;
  adios2_engine *engine;
  int first, end; /* its fields */
} stream;

/* ADIOS2 has printed the reason. */
static void check(adios2_error error) {
  if (error != adios2_error_none) bench_fail("ADIOS2 failed");
}

static void *present(void *handle) {
  if (!handle) bench_fail("ADIOS2 failed");
  return handle;
}

static adios2_variable *select_block(const bench *run, adios2_io *io, int field, int number) {
  const bench_tile *tile = &run->tile;
  const bench_block *block = &tile->blocks[number];
  size_t levels = run->options.levels;
  char name[BENCH_NAME];
  bench_field_name(field, name);
  adios2_variable *variable = present(adios2_inquire_variable(io, name));
  check(adios2_set_selection(variable, 3, (size_t[]){0, block->j0, block->i0},
                             (size_t[]){levels, block->nj, block->ni}));
  if (tile->plane != (int64_t)block->nj * block->ni)
    check(adios2_set_memory_selection(variable, 3, (size_t[]){0, block->top, run->options.halo},
                                      (size_t[]){levels, tile->plane / tile->row, tile->row}));
  return variable;
}

static void open_file(const bench *run, stream *self, int state, bool writing) {
  char *path = bench_path(run, state);
  self->engine = present(writing ? adios2_open(self->writing, path, adios2_mode_write)
                                 : adios2_open(self->reading, path, adios2_mode_readRandomAccess));
  free(path);
}

static void write_files(bench *run, void *streams) {
  for (int s = 0; s < run->options.states; s++) {
    stream *self = (stream *)streams + s;
    adios2_step_status status;
    open_file(run, self, s, true);
    check(adios2_begin_step(self->engine, adios2_step_mode_append, -1, &status));
    for (int v = self->first; v < self->end; v++)
      for (int b = 0; b < run->tile.count; b++)
        check(adios2_put(self->engine, select_block(run, self->writing, v, b), bench_array(run, v),
                         adios2_mode_deferred));
    check(adios2_end_step(self->engine));
  }
}

static void close_files(bench *run, void *streams) {
  for (int s = 0; s < run->options.states; s++) check(adios2_close(((stream *)streams)[s].engine));
}

static void read_files(bench *run, void *streams) {
  for (int s = 0; s < run->options.states; s++) {
    stream *self = (stream *)streams + s;
    open_file(run, self, s, false);
    for (int v = self->first; v < self->end; v++) {
      /* Only ADIOS2 can check its files, so fields that share arrays are checked in turns. */
      if (v > 0 && v % run->options.arrays == 0) {
        check(adios2_perform_gets(self->engine));
        bench_check_arrays(run);
        bench_wipe(run);
      }
      for (int b = 0; b < run->tile.count; b++)
        check(adios2_get(self->engine, select_block(run, self->reading, v, b), bench_array(run, v),
                         adios2_mode_deferred));
    }
    check(adios2_perform_gets(self->engine));
    check(adios2_close(self->engine));
    check(adios2_remove_all_variables(self->reading));
  }
}

static adios2_io *declare(adios2_adios *adios, const char *purpose, int state) {
  char *name = text_format("%s%d", purpose, state);
  adios2_io *io = present(adios2_declare_io(adios, name));
  check(adios2_set_engine(io, "BP5"));
  free(name);
  return io;
}

static stream describe(const bench *run, adios2_adios *adios, int state) {
  const bench_options *options = &run->options;
  stream self = {.writing = declare(adios, "writing", state),
                 .reading = declare(adios, "reading", state),
                 .first = bench_first_field(options, state),
                 .end = bench_first_field(options, state + 1)};
  check(adios2_set_parameters(self.writing, PARAMETERS));
  size_t shape[] = {options->levels, (size_t)6 * options->n, options->n}, origin[3] = {0};
  adios2_type type = options->float32 ? adios2_type_float : adios2_type_double;
  for (int v = self.first; v < self.end; v++) {
    char name[BENCH_NAME];
    bench_field_name(v, name);
    present(adios2_define_variable(self.writing, name, type, 3, shape, origin, shape,
                                   adios2_constant_dims_false));
  }
  return self;
}

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  if (run.options.shuffled) bench_fail("ADIOS2 has no index maps");
  adios2_adios *adios = present(adios2_init_mpi(MPI_COMM_WORLD));
  bench_join(&run, MPI_COMM_WORLD);
  stream *streams = NEW(stream, run.options.states);
  for (int s = 0; s < run.options.states; s++) streams[s] = describe(&run, adios, s);
  bench_measure(&run, &(bench_driver){write_files, close_files, .read = read_files}, streams);
  check(adios2_finalize(adios));
  free(streams);
  bench_finish(&run);
  return 0;
}
