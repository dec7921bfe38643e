/* ADIOS2's BP5 engine, writing in the background. Its files are not netCDF. */
#include "tests/bench/harness/harness.h"

#include <adios2_c.h>
#include <stdlib.h>

/* The default of one aggregator makes every rank wait its turn at one file. */
static const char PARAMETERS[] = "AsyncWrite=Naive,NumAggregators=12,AggregationType="
                                 "EveryoneWritesSerial,StatsLevel=0,Profile=off";

typedef struct {
  adios2_io *writing, *reading;
  adios2_engine *engine;
  size_t start[3], count[3];
  char *path;
} peer;

/* ADIOS2 has printed the reason. */
static void check(adios2_error error) {
  if (error != adios2_error_none) bench_fail("ADIOS2 failed");
}

static void *present(void *handle) {
  if (!handle) bench_fail("ADIOS2 failed");
  return handle;
}

static adios2_variable *find(adios2_io *io, int field) {
  char name[BENCH_NAME];
  bench_field_name(field, name);
  return present(adios2_inquire_variable(io, name));
}

static void write_file(bench *run, void *argument) {
  peer *self = argument;
  adios2_step_status status;
  self->engine = present(adios2_open(self->writing, self->path, adios2_mode_write));
  check(adios2_begin_step(self->engine, adios2_step_mode_append, -1, &status));
  for (int v = 0; v < run->options.fields; v++)
    check(adios2_put(self->engine, find(self->writing, v), bench_array(run, v),
                     adios2_mode_deferred));
  check(adios2_end_step(self->engine));
}

static void close_file(bench *run, void *self) {
  (void)run;
  check(adios2_close(((peer *)self)->engine));
}

static void read_file(bench *run, void *argument) {
  peer *self = argument;
  self->engine = present(adios2_open(self->reading, self->path, adios2_mode_readRandomAccess));
  for (int v = 0; v < run->options.fields; v++) {
    adios2_variable *variable = find(self->reading, v);
    check(adios2_set_selection(variable, 3, self->start, self->count));
    check(adios2_get(self->engine, variable, bench_array(run, v), adios2_mode_deferred));
  }
  check(adios2_perform_gets(self->engine));
  close_file(run, self);
  check(adios2_remove_all_variables(self->reading));
}

int main(int argc, char **argv) {
  bench run;
  bench_start(&run, argc, argv);
  bench_join(&run, MPI_COMM_WORLD);
  adios2_adios *adios = present(adios2_init_mpi(MPI_COMM_WORLD));
  peer self = {.writing = present(adios2_declare_io(adios, "writing")),
               .reading = present(adios2_declare_io(adios, "reading")),
               .start = {0, run.tile.j0, run.tile.i0},
               .count = {run.options.levels, run.tile.nj, run.tile.ni},
               .path = text_format("%s/state.bp", run.output)};
  check(adios2_set_engine(self.writing, "BP5"));
  check(adios2_set_engine(self.reading, "BP5"));
  check(adios2_set_parameters(self.writing, PARAMETERS));
  size_t shape[] = {run.options.levels, (size_t)6 * run.options.n, run.options.n};
  for (int v = 0; v < run.options.fields; v++) {
    char name[BENCH_NAME];
    bench_field_name(v, name);
    present(adios2_define_variable(self.writing, name, adios2_type_double, 3, shape, self.start,
                                   self.count, adios2_constant_dims_true));
  }
  bench_measure(&run, &(bench_driver){write_file, close_file, .read = read_file}, &self);
  check(adios2_finalize(adios));
  free(self.path);
  bench_finish(&run);
  return 0;
}
