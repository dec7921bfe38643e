#include "tests/bench/model.h"

#include <stdio.h>
#include <stdlib.h>

static void add_dims(const bench *run, cairn_state *piece, const bench_block *block) {
  int64_t n = run->options.n;
  cairn_add_dim(piece, "lev", run->options.levels, 0, run->options.levels);
  if (run->options.shuffled) {
    cairn_add_indexed_dim(piece, "tile", 6 * n * n, run->tile.index, run->tile.points);
  } else {
    cairn_add_dim(piece, "lat", 6 * n, block->j0, block->nj);
    cairn_add_dim(piece, "lon", n, block->i0, block->ni);
  }
}

static void add_field(const bench *run, cairn_state *piece, const bench_block *block, int field) {
  const bench_options *options = &run->options;
  const bench_tile *tile = &run->tile;
  int64_t corner = (int64_t)block->top * tile->row + options->halo;
  char name[BENCH_NAME], *first = bench_array(run, field);
  first += corner * bench_value_bytes(options);
  bench_field_name(field, name);
  cairn_add_field(piece, name, options->float32 ? CAIRN_F32 : CAIRN_F64,
                  options->shuffled ? "lev tile" : "lev lat lon", first);
  if (options->halo || options->blocks > 1)
    cairn_bind(piece, name, first, (int64_t[]){tile->plane, tile->row, 1});
}

static cairn_state *add_state(const bench *run, cairn_io *io, int number) {
  const bench_options *options = &run->options;
  char name[BENCH_NAME];
  cairn_state *state;
  snprintf(name, sizeof name, "state%d", number);
  cairn_add_state(io, name, &state);
  for (int b = 0; b < run->tile.count; b++) {
    cairn_state *piece = state;
    if (b > 0) cairn_add_block(state, &piece);
    add_dims(run, piece, &run->tile.blocks[b]);
    for (int v = bench_first_field(options, number); v < bench_first_field(options, number + 1);
         v++)
      add_field(run, piece, &run->tile.blocks[b], v);
  }
  return state;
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
