#include "server/leader.h"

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
  chosen_set_free(&self->chosen);
  free(self->started);
  free(self);
}

void leader_start_job(leader *self, job_kind kind, int state, const blob *details,
                      job_callback *done, void *context) {
  blob order = {0};
  blob_put_int(&order, self->next_id);
  blob_put_int(&order, kind);
  blob_put_int(&order, state);
  blob_put_rest(&order, details);
  *APPEND(self->started, self->started_count) = (started_job){self->next_id++, done, context, 0};
  network *net = self->server->net;
  post_send(&net->mail, net->rank, START, &order);
  blob_free(&order);
}

static started_job *job_of(leader *self, blob *message) {
  started_job *at = self->started;
  for (int64_t id = blob_get_int(message); at->id != id;) at++;
  return at;
}

static void reserve(leader *self, letter *request) {
  started_job *work = job_of(self, &request->body);
  blob reply = {0};
  blob_put_int(&reply, blob_get_int(&request->body));
  blob_put_int(&reply, work->reserved);
  work->reserved += blob_get_int(&request->body);
  post_send(&self->server->net->mail, request->source, RESERVED, &reply);
  blob_free(&reply);
}

static void finish_job(leader *self, blob *outcome) {
  started_job *at = job_of(self, outcome);
  started_job finished = *at;
  *at = self->started[--self->started_count];
  job_result result = {0};
  blob_get_failure(outcome, &result.why);
  GET(outcome, result.starved);
  result.rest = outcome;
  finished.done(finished.context, &result);
}

uint32_t *job_result_crcs(const job_result *result, const schema *state) {
  size_t size = state->field_count * sizeof(uint32_t);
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
  case RESERVE: reserve(self, arrived); break;
  case WRITE: publish_write(self, &arrived->body); break;
  case COMMIT: publish_commit(self, &arrived->body); break;
  default: query_start(self, arrived);
  }
}
