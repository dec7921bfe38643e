#include "server/dispatch.h"

#include "server/window_ring.h"

#include <stdlib.h>

/* The leader's own rank is the top of the writers' tree, and passes the order down. */
void dispatch_start(dispatcher *self, job_start *order, job_callback *done, void *context) {
  network *net = self->writer->net;
  order->id = self->next_id++;
  *APPEND(self->started, self->started_count) = (started_job){order->state, done, context, NULL};
  self->running++;
  channel_send(&net->control, net->rank, START, job_start_pack(order));
}

static started_job *find_job(const dispatcher *self, int64_t id) {
  return &self->started[self->started_count - (self->next_id - id)];
}

void dispatch_reserve(dispatcher *self, space_request request) {
  network *net = self->writer->net;
  started_job *work = find_job(self, request.job);
  if (!work->space)
    work->space = file_space_new(&self->writer->states[work->state]->plan, WINDOW_COUNT);
  file_space_ask(work->space, &request);
  for (int64_t offset; file_space_grant(work->space, &request, &offset);)
    channel_send(&net->control, net->writers.ranks[request.writer], RESERVED,
                 space_grant_pack(&(space_grant){request.slot, offset}));
}

void dispatch_finish(dispatcher *self, const job_report *report) {
  started_job finished = *find_job(self, report->id);
  file_space_free(finished.space);
  if (!--self->running) self->started_count = 0;
  finished.done(finished.context, report);
}

void dispatch_free(dispatcher *self) { free(self->started); }
