#include "server/job_kinds.h"

typedef struct {
  job job;
  source source;
} read_job;

/* On the metadata thread, since a library may have the file open. */
static int close_source(task *closing, workspace *space) {
  (void)space;
  source_close(&((read_job *)closing)->source);
  return CAIRN_OK;
}

static void free_source(job *work) { source_free(&((read_job *)work)->source); }

static const job_type READ_JOB = {
    .close = close_source, .close_queue = METADATA_QUEUE, .free = free_source};

job *read_job_new(writer_context *writer, job_start *order) {
  read_job *self = job_new(sizeof *self, &READ_JOB, writer, order);
  source_get(&order->details, &self->source, &self->job.state->schema);
  source_open(&self->source, writer->options.memory / 4);
  job_open_stream(&self->job, FROM_WRITERS, self->source.path, self->source.wanted);
  self->job.stream.source = &self->source;
  return &self->job;
}
