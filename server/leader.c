#include "server/leader.h"

#include "server/window.h"

#include <stdlib.h>

leader *leader_new(server *host) {
  leader *self = NEW(leader, 1);
  self->server = host;
  self->job = token_new();
  return self;
}

void leader_free(leader *self) {
  if (!self) return;
  report_close(&self->report);
  reading_free(&self->reading);
  history_free(&self->history);
  catalog_close(&self->catalog);
  free(self->started);
  free(self);
}

void leader_start_job(leader *self, job_kind kind, int state, const blob *details,
                      job_callback *done, void *context) {
  blob order = {0};
  blob_put_int(&order, self->next_id++);
  blob_put_int(&order, kind);
  blob_put_int(&order, state);
  blob_put_rest(&order, details); /* after 24 bytes, which keeps its arrays aligned */
  *APPEND(self->started, self->started_count) = (started_job){state, done, context, NULL};
  self->running++;
  network *net = self->server->net;
  post_send(&net->mail, net->rank, START, &order);
  blob_free(&order);
}

static started_job *job_of(leader *self, int64_t id) {
  return &self->started[self->started_count - (self->next_id - id)];
}

static void reserve(leader *self, blob *body) {
  space_request request;
  GET(body, request);
  started_job *work = job_of(self, request.job);
  if (!work->space)
    work->space = file_space_new(&self->server->states[work->state]->plan, WINDOW_COUNT);
  file_space_ask(work->space, &request);
  network *net = self->server->net;
  for (int64_t offset; file_space_grant(work->space, &request, &offset);) {
    blob reply = {0};
    blob_put_int(&reply, request.slot);
    blob_put_int(&reply, offset);
    post_send(&net->mail, net->writers.ranks[request.writer], RESERVED, &reply);
    blob_free(&reply);
  }
}

static void finish_job(leader *self, blob *outcome) {
  started_job finished = *job_of(self, blob_get_int(outcome));
  file_space_free(finished.space);
  if (!--self->running) self->started_count = 0;
  job_result result = {0};
  blob_get_failure(outcome, &result.why);
  GET(outcome, result.starved);
  result.rest = outcome;
  finished.done(finished.context, &result);
}

field_digest *job_result_digests(const job_result *result, const schema *state) {
  size_t size = state->field_count * sizeof(field_digest);
  return duplicate(blob_take(result->rest, size), size);
}

void leader_reply(leader *self, letter_kind kind, const failure *why, const blob *rest) {
  blob reply = {0};
  blob_put_failure(&reply, why);
  blob_put_rest(&reply, rest);
  network *net = self->server->net;
  post_send(&net->mail, net->compute.first, kind, &reply);
  blob_free(&reply);
}

void leader_receive(leader *self, letter *arrived) {
  switch (arrived->kind) {
  case JOB_DONE: finish_job(self, &arrived->body); break;
  case RESERVE: reserve(self, &arrived->body); break;
  case WRITE: publish_write(self, &arrived->body); break;
  case COMMIT: publish_commit(self, &arrived->body); break;
  default: query_start(self, arrived);
  }
}
