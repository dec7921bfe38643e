/* Hands the staged windows of `format: pnetcdf` to PnetCDF, which all writers must call together.
 *
 * Its calls block. So each step starts with a reduction that does not, and no writer enters PnetCDF
 * until all are ready, however long the model takes to send. A writer with nothing left still makes
 * every call. This is the one file of server/ that calls MPI itself. */
#ifndef SERVER_PNETCDF_H
#define SERVER_PNETCDF_H

#include "server/window_ring.h"

enum { ANY_LEFT, ANY_FAILED, PNETCDF_FLAG_COUNT };

/* One writer's side of one file. A write job owns it, and starts it as {0}. */
typedef struct {
  bool finished;
  bool reducing, open;
  int file, flags[PNETCDF_FLAG_COUNT];
  MPI_Request request;
} pnetcdf_writer;

/* Returns whether anything moved. */
bool pnetcdf_progress(pnetcdf_writer *self, window_ring *ring, const data_stream *stream);

#endif
