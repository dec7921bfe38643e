/* The workload as a model describes it to Cairn. Any error aborts, as Cairn does by default. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "tests/bench/harness/harness.h"

#include <cairn.h>

typedef struct {
  cairn_io *io;
  cairn_state **states;
} model;

/* Starts Cairn, with the ranks beyond the tiles as its writers, and calls measure on the others. */
void model_run(bench *run, void (*measure)(bench *run, model *self));

/* A whole program that does only that. */
int model_main(int argc, char **argv, void (*measure)(bench *run, model *self));

/* Writes or reads every state, back to back. */
void model_write(bench *run, void *self);
void model_read(bench *run, void *self);

#endif
