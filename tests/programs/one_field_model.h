/* What ending.c and the coexistence_*.c models share: one field, "v", whose values the tests can
 * work out. */
#ifndef TESTS_PROGRAMS_ONE_FIELD_MODEL_H
#define TESTS_PROGRAMS_ONE_FIELD_MODEL_H

#include <cairn.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(bool holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d failed: %s\n", line, condition);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

enum { CELLS = 60000 };

typedef struct {
  cairn_io *io;
  cairn_state *state;
  MPI_Comm comm; /* MPI_COMM_NULL on a writer */
  int rank, first, count;
  double v[CELLS];
} model;

/* Whether this rank computes. */
static inline bool model_start(model *self, MPI_Comm world, const char *settings) {
  cairn_init(world, settings, &self->io, &self->comm);
  if (self->comm == MPI_COMM_NULL) return false;
  int size;
  MPI_Comm_rank(self->comm, &self->rank);
  MPI_Comm_size(self->comm, &size);
  self->first = CELLS * self->rank / size;
  self->count = CELLS * (self->rank + 1) / size - self->first;
  cairn_add_state(self->io, "model", &self->state);
  cairn_add_dim(self->state, "x", CELLS, self->first, self->count);
  cairn_add_field(self->state, "v", CAIRN_F64, "x", self->v);
  return true;
}

static inline void model_fill(model *self, int offset) {
  for (int i = 0; i < self->count; i++) self->v[i] = self->first + i + offset;
}

static inline void model_read(model *self, const char *path, int offset) {
  int64_t length;
  cairn_ask_length(self->state, path, "x", &length);
  CHECK(length == CELLS);
  model_fill(self, -1);
  cairn_read(self->state, path);
  for (int i = 0; i < self->count; i++) CHECK(self->v[i] == self->first + i + offset);
}

static inline void model_write(model *self, const char *path, int offset) {
  model_fill(self, offset);
  cairn_write(self->state, path);
}

static inline void model_round_trip(model *self, const char *path, int offset) {
  model_write(self, path, offset);
  model_read(self, path, offset);
}

static inline void model_end(model *self) {
  if (self->comm != MPI_COMM_NULL) MPI_Comm_free(&self->comm);
  cairn_finalize(self->io);
}

#endif
