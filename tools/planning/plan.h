/* `cairn plan`: the library's planner, run in one process for a model that is only described. */
#ifndef TOOLS_PLAN_H
#define TOOLS_PLAN_H

#include "common/tile.h"

/* ---- plan_model.c ---- */

/* How the ranks share a dimension. Tiles are dealt out to all of them in turn. */
enum { WHOLE, ALONG_X = 1, ALONG_Y = 2, DEALT = ALONG_X | ALONG_Y };

typedef struct {
  schema schema;
  int nx, ny;
  int64_t writer_memory;
  /* By dimension. */
  int *sharing;
  spread *spreads;
  int64_t **edges; /* where each column or row of ranks starts, and the last ends */
} model;

static inline int model_ranks(const model *job) { return job->nx * job->ny; }

/* Both add fields to the schema. The grid is "C180" or "360x180"; with 0 levels, fields are 2-D. */
int model_add_grid(model *job, const char *grid, int64_t levels, int64_t fields, cairn_type type,
                   failure *why);
int model_add_file(model *job, const char *path, failure *why);
/* Then shares the dimensions among nx x ny ranks. */
int model_decompose(model *job, failure *why);
void model_free(model *job);

/* Gives a selection for each dimension. The caller frees them. */
void model_block(const model *job, int rank, selection *block);
/* Of the ranks that hold the same tile of a slab, only the first sends it. */
bool model_sends(const model *job, const slab *the_slab, int rank);
void model_plan(const model *job, int writers, plan *out);

/* ---- plan_count.c ---- */

/* Of one checkpoint. Sizes are before any compression. */
typedef struct {
  int64_t peers, messages, bytes;
  int64_t writes, smallest_write, largest_write, written;
  int64_t memory;
} writer_load;

typedef struct {
  writer_load *writers;
  int64_t most_writers, largest_snapshot; /* of any compute rank */
} workload;

/* The caller frees the writers. */
workload workload_count(const model *job, const plan *the_plan);

/* ---- plan_advice.c ---- */

typedef struct {
  double writer, disk; /* bytes a second; disk is INFINITY if it is not known */
  double interval;     /* seconds */
} rates;

typedef struct {
  int writers;
  double seconds;
  bool keeps_up; /* with half the interval to spare */
  const char *reason;
} advice;

double drain_seconds(const model *job, int writers, const rates *given);
advice advise(const model *job, const rates *given);

#endif
