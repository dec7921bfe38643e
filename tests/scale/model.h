/* One rank's part of the simulated model: fields of layers x points float64 values. */
#ifndef SCALE_MODEL_H
#define SCALE_MODEL_H

#include "client/cairn.h"

typedef struct {
  cairn_io *io;
  MPI_Comm comm;
  int rank, size;
  int fields, layers;
  int total, points; /* in a layer, and of those on this rank */
  int *index;        /* of each of its points in the layer */
  double *values;
} model;

static inline double *layer_of(const model *self, int field, int layer) {
  return self->values + ((int64_t)field * self->layers + layer) * self->points;
}

/* gatherv.c: what models do today. The first rank alone calls netCDF, a layer at a time. */
typedef struct {
  int *counts, *starts, *index; /* of each rank's points in a gathered layer */
  double *gathered, *layer;
} baseline;

baseline baseline_plan(const model *self);
void baseline_write(const model *self, const baseline *plan, const char *path);
void baseline_read(const model *self, const baseline *plan, const char *path);

#endif
