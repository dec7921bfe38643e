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
  *APPEND(self->started, self->started_count) = (started_job){self->next_id++, done, context};
  network *net = self->server->net;
  post_send(&net->mail, net->rank, START, &order);
  blob_free(&order);
}

static void finish_job(leader *self, blob *outcome) {
  started_job *at = self->started;
  for (int64_t id = blob_get_int(outcome); at->id != id;) at++;
  started_job finished = *at;
  *at = self->started[--self->started_count];
  job_result result = {0};
  blob_get_failure(outcome, &result.why);
  GET(outcome, result.starved);
  result.crcs = blob_take(outcome, 0);
  finished.done(finished.context, &result);
}

void leader_reply(leader *self, letter_kind kind, const failure *why, const blob *rest) {
  blob reply = {0};
  blob_put_failure(&reply, why);
  blob_put_rest(&reply, rest);
  network *net = self->server->net;
  post_send(&net->mail, net->compute.ranks[0], kind, &reply);
  blob_free(&reply);
}

void leader_receive(leader *self, letter *arrived) {
  switch (arrived->kind) {
  case JOB_DONE: finish_job(self, &arrived->body); break;
  case WRITE: publish_write(self, &arrived->body); break;
  case COMMIT: publish_commit(self, &arrived->body); break;
  default: query_start(self, arrived);
  }
}
