/* The shape of a workload, and which part of it each rank holds. */
#include "tests/bench/harness/harness.h"

#include <stdio.h>
#include <stdlib.h>

int bench_value_bytes(const bench_options *options) { return options->float32 ? 4 : 8; }

int64_t bench_level_points(const bench_options *options) {
  return (int64_t)6 * options->n * options->n;
}

int bench_first_field(const bench_options *options, int state) {
  return options->fields * state / options->states;
}

void bench_field_name(int field, char name[BENCH_NAME]) {
  snprintf(name, BENCH_NAME, "field%d", field);
}

/* Every place of a level, in order or in an order that is the same on all ranks. */
static int64_t *all_places(const bench_options *options) {
  int64_t *places = NEW(int64_t, bench_level_points(options));
  unsigned short seed[3] = {1, 2, 3};
  for (int64_t p = 0; p < bench_level_points(options); p++) {
    int64_t other = options->shuffled ? nrand48(seed) % (p + 1) : p;
    places[p] = places[other];
    places[other] = p;
  }
  return places;
}

static void share_out(int length, int parts, int part, int *start, int *count) {
  *start = length * part / parts;
  *count = length * (part + 1) / parts - *start;
}

/* The blocks are dealt to the ranks in turn, so that a rank's are scattered. */
static void cut_blocks(const bench_options *options, int rank, bench_tile *tile) {
  int ranks = options->nx * options->ny / options->blocks, rows = 0;
  for (int b = 0; b < tile->count; b++) {
    bench_block *block = &tile->blocks[b];
    int number = b * ranks + rank;
    share_out(options->n, options->nx, number % options->nx, &block->i0, &block->ni);
    share_out(6 * options->n, options->ny, number / options->nx, &block->j0, &block->nj);
    block->top = rows + options->halo;
    rows += block->nj + 2 * options->halo;
    tile->row = MAX(tile->row, block->ni + 2 * options->halo);
    tile->points += (int64_t)block->nj * block->ni;
  }
  tile->plane = (int64_t)rows * tile->row;
}

bench_tile bench_make_tile(const bench_options *options, int rank) {
  bench_tile tile = {.blocks = NEW(bench_block, options->blocks), .count = options->blocks};
  cut_blocks(options, rank, &tile);
  tile.array_bytes = options->levels * tile.plane * bench_value_bytes(options);
  tile.index = NEW(int64_t, tile.points);
  tile.offset = NEW(int64_t, tile.points);
  int64_t *places = all_places(options), p = 0;
  for (const bench_block *block = tile.blocks; block < tile.blocks + tile.count; block++) {
    for (int64_t j = 0; j < block->nj; j++) {
      for (int64_t i = 0; i < block->ni; i++, p++) {
        tile.index[p] = places[(block->j0 + j) * options->n + block->i0 + i];
        tile.offset[p] = (block->top + j) * tile.row + options->halo + i;
      }
    }
  }
  free(places);
  return tile;
}

void bench_free_tile(bench_tile *tile) {
  pages_unmap(&tile->memory);
  free(tile->blocks);
  free(tile->index);
  free(tile->offset);
}

void *bench_array(const bench *run, int field) {
  return run->tile.memory.bytes + field % run->options.arrays * run->tile.array_bytes;
}
