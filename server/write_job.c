#include "server/compressed.h"
#include "server/formats.h"
#include "server/job_kinds.h"
#include "server/pnetcdf.h"
#include "server/pnetcdf_format.h"

#include <stdlib.h>

typedef struct {
  job job;
  char *path; /* by which the user will know the file */
  sink sink;
  pnetcdf_writer pnetcdf;
} write_job;

static int open_sink(task *opening, workspace *space) {
  (void)space;
  write_job *self = (write_job *)opening;
  return in_file(self->path, sink_open(&self->sink, &opening->why), &opening->why);
}

static int close_sink(task *closing, workspace *space) {
  (void)space;
  write_job *self = (write_job *)closing;
  return in_file(self->path, sink_close(&self->sink, &closing->why), &closing->why);
}

static void free_sink(job *work) {
  write_job *self = (write_job *)work;
  sink_free(&self->sink);
  free(self->path);
}

static bool ask_for_space(job *work, window_ring *ring, bool has_turn) {
  (void)has_turn;
  return compressed_ask_for_space(ring, &work->stream, work->id);
}

/* It stays busy after its last window, until the other writers have finished theirs. */
static bool write_through_pnetcdf(job *work, window_ring *ring, bool has_turn) {
  pnetcdf_writer *file = &((write_job *)work)->pnetcdf;
  bool moved = has_turn && pnetcdf_progress(file, ring, &work->stream);
  work->busy = !file->finished;
  return moved;
}

#define WRITE_JOB                                                                                  \
  .open = open_sink, .close = close_sink, .close_queue = DISK_QUEUE, .free = free_sink

/* The disk threads write most batches themselves. Those that they only stage need one of the last
 * two types. */
static const job_type PLAIN_WRITE_JOB = {WRITE_JOB};
static const job_type COMPRESSED_WRITE_JOB = {WRITE_JOB, .progress = ask_for_space};
static const job_type PNETCDF_WRITE_JOB = {WRITE_JOB, .progress = write_through_pnetcdf};

job *write_job_new(writer_context *writer, job_start *order) {
  const writer_state *state = writer_find_state(writer, order->state);
  const format *kind = writer_format(&state->schema);
  const job_type *type = kind == &pnetcdf_format             ? &PNETCDF_WRITE_JOB
                         : state->schema.storage.compression ? &COMPRESSED_WRITE_JOB
                                                             : &PLAIN_WRITE_JOB;
  write_job *self = job_new(sizeof *self, type, writer, order);
  self->path = text_copy(order->path);
  self->job.busy = type == &PNETCDF_WRITE_JOB;
  if (!order->why.code) {
    write_target target = write_target_get(&order->details);
    sink_start(&self->sink, kind, &state->plan, &target, writer->net->writers.index);
  }
  job_open_stream(&self->job, TO_WRITERS, self->path, NULL);
  self->job.stream.sink = &self->sink;
  self->job.stream.stages = sink_stages(kind, &state->schema);
  return &self->job;
}
