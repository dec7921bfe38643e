/* The leader's side of jobs: it starts one on every writer, gives out the space of a compressed
 * file while it runs, and calls back when all writers have reported. The leader owns the
 * dispatcher. */
#ifndef SERVER_DISPATCH_H
#define SERVER_DISPATCH_H

#include "server/file_space.h"
#include "server/writer.h"

/* The report lasts only during the call. */
typedef void job_callback(void *context, const job_report *report);

typedef struct {
  int state;
  job_callback *done;
  void *context;
  file_space *space; /* once a writer of compressed data has asked for some */
} started_job;

/* Start it with only the writer set. */
typedef struct {
  const writer_context *writer;
  started_job *started; /* in the order of their ids; emptied whenever none is running */
  int started_count, running;
  int64_t next_id;
} dispatcher;

/* It gives the order its id. */
void dispatch_start(dispatcher *self, job_start *order, job_callback *done, void *context);
void dispatch_reserve(dispatcher *self, space_request request);
void dispatch_finish(dispatcher *self, const job_report *report);
void dispatch_free(dispatcher *self);

#endif
