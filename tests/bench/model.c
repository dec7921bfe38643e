#include "tests/bench/model.h"

#include <stdio.h>
#include <stdlib.h>

static cairn_state *add_state(const bench *run, cairn_io *io, int number) {
  const bench_tile *tile = &run->tile;
  int64_t n = run->options.n;
  char name[BENCH_NAME];
  cairn_state *state;
  snprintf(name, sizeof name, "state%d", number);
  cairn_add_state(io, name, &state);
  cairn_add_dim(state, "lev", run->options.levels, 0, run->options.levels);
  if (run->options.shuffled) {
    cairn_add_indexed_dim(state, "tile", 6 * n * n, tile->index, tile->points);
  } else {
    cairn_add_dim(state, "lat", 6 * n, tile->j0, tile->nj);
    cairn_add_dim(state, "lon", n, tile->i0, tile->ni);
  }
  return state;
}

static void add_field(const bench *run, cairn_state *state, int field) {
  const bench_options *options = &run->options;
  char name[BENCH_NAME], *array = bench_array(run, field);
  bench_field_name(field, name);
  cairn_add_field(state, name, options->float32 ? CAIRN_F32 : CAIRN_F64,
                  options->shuffled ? "lev tile" : "lev lat lon", array);
  if (options->halo)
    cairn_bind(state, name, array + run->tile.offset[0] * (options->float32 ? 4 : 8),
               (int64_t[]){run->tile.plane, run->tile.ni + 2 * options->halo, 1});
}

void model_run(bench *run, void (*measure)(bench *run, model *self)) {
  int states = run->options.states;
  char writers[BENCH_NAME];
  snprintf(writers, sizeof writers, "%d", run->writers);
  setenv("CAIRN_WRITERS", writers, true);
  setenv("CAIRN_ON_ERROR", "abort", true);
  model self = {.states = NEW(cairn_state *, states)};
  MPI_Comm comm;
  cairn_init(MPI_COMM_WORLD, NULL, &self.io, &comm);
  if (comm != MPI_COMM_NULL) {
    bench_join(run, comm);
    for (int s = 0; s < states; s++) self.states[s] = add_state(run, self.io, s);
    for (int v = 0; v < run->options.fields; v++) add_field(run, self.states[v % states], v);
    cairn_prepare(self.io);
    measure(run, &self);
  }
  cairn_finalize(self.io);
  free(self.states);
}

int model_main(int argc, char **argv, void (*measure)(bench *run, model *self)) {
  bench run;
  bench_start(&run, argc, argv);
  model_run(&run, measure);
  bench_finish(&run);
  return 0;
}

static void each_state(const bench *run, model *self, int (*call)(cairn_state *, const char *)) {
  for (int s = 0; s < run->options.states; s++) {
    char *path = bench_path(run, s);
    call(self->states[s], path);
    free(path);
  }
}

void model_write(bench *run, void *self) { each_state(run, self, cairn_write); }
void model_read(bench *run, void *self) { each_state(run, self, cairn_read); }
