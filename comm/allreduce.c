#include "comm/allreduce.h"

#include <stdlib.h>
#include <string.h>

/* The body of a CONTRIBUTION, which covers a rank and those below it; or of a RESULT. */
typedef struct {
  const char *call; /* "" in a result */
  bool calls_differ;
  failure why;
  double maxima[MAXIMUM_COUNT];
  const uint64_t *sums;
  int sum_count;
  blob extra; /* what is gathered, on the way up; the root's, on the way down */
} partial_result;

static blob partial_result_pack(const partial_result *part) {
  blob body = {0};
  blob_put_text(&body, part->call);
  PUT(&body, part->calls_differ);
  blob_put_failure(&body, &part->why);
  PUT(&body, part->maxima);
  blob_put_array(&body, part->sums, part->sum_count, sizeof(uint64_t));
  blob_put_nested(&body, &part->extra);
  return body;
}

static partial_result partial_result_unpack(blob *body) {
  partial_result part = {.call = blob_get_text(body)};
  GET(body, part.calls_differ);
  blob_get_failure(body, &part.why);
  GET(body, part.maxima);
  part.sums = blob_get_array(body, &part.sum_count, sizeof(uint64_t));
  part.extra = blob_get_nested(body);
  return part;
}

/* The counts of sums differ only where the calls do, which is an error anyway. */
static void combine(allreduce *self, const partial_result *part) {
  contribution *total = self->own;
  self->calls_differ |= part->calls_differ;
  failure_keep_first(&total->why, &part->why);
  for (int n = 0; n < MAXIMUM_COUNT; n++) total->maxima[n] = MAX(total->maxima[n], part->maxima[n]);
  for (int n = 0; n < MIN(part->sum_count, total->sum_count); n++) total->sums[n] += part->sums[n];
}

/* MPI_Finalize stands in for cairn_finalize on a rank that has left that out. */
static bool is_last_call(const char *call) {
  return !strcmp(call, "cairn_finalize") || !strcmp(call, "MPI_Finalize");
}

static void add_child(allreduce *self, int n) {
  partial_result part = partial_result_unpack(&self->children[n]);
  bool differs =
      strcmp(part.call, self->call) != 0 && !(is_last_call(part.call) && is_last_call(self->call));
  self->calls_differ |= differs;
  if (differs && !self->own->why.code)
    failure_set(&self->own->why, CAIRN_ERR_USAGE,
                "rank %d called %s, but rank %d called %s; every compute rank must make the same "
                "collective calls",
                self->net->rank, self->call, self->net->compute.children[n], part.call);
  combine(self, &part);
  if (!self->own->why.code) blob_put_rest(&self->own->gathered, &part.extra);
  blob_free(&self->children[n]);
}

static void pass_result_down(allreduce *self, blob result) {
  self->has_long_result = result.size > SHORT_MESSAGE_BYTES;
  channel_send_to_children(&self->net->control, &self->net->compute, RESULT, result);
  self->phase = REDUCED;
}

static void send_if_complete(allreduce *self) {
  const team *tree = &self->net->compute;
  const contribution *own = self->own;
  if (self->phase != GATHERING || self->arrived < team_child_count(tree)) return;
  for (int n = 0; n < self->arrived; n++) add_child(self, n);
  self->arrived = 0;
  partial_result total = {.call = tree->index ? self->call : "",
                          .calls_differ = self->calls_differ,
                          .sums = own->sums,
                          .sum_count = own->sum_count,
                          .extra = tree->index ? own->gathered : own->from_root};
  failure_keep_first(&total.why, &own->why);
  memcpy(total.maxima, own->maxima, sizeof total.maxima);
  if (!tree->index) {
    pass_result_down(self, partial_result_pack(&total));
    return;
  }
  channel_send(&self->net->control, tree->parent, CONTRIBUTION, partial_result_pack(&total));
  self->phase = SENT_UP;
}

void allreduce_start(allreduce *self, const char *call, contribution *own) {
  self->call = text_copy(call);
  self->own = own;
  self->calls_differ = false;
  self->phase = GATHERING;
  send_if_complete(self);
}

static void take_result(allreduce *self, blob *body) {
  contribution *own = self->own;
  partial_result total = partial_result_unpack(body);
  own->why.code = CAIRN_OK;
  memset(own->maxima, 0, sizeof own->maxima);
  for (int n = 0; n < own->sum_count; n++) own->sums[n] = 0;
  combine(self, &total);
  blob_free(&own->from_root);
  own->from_root = blob_copy(&total.extra);
  pass_result_down(self, blob_move(body));
}

void allreduce_receive(allreduce *self, control_message *arrived) {
  if (arrived->kind == RESULT) {
    take_result(self, &arrived->body);
    return;
  }
  /* A child may be ahead, and have sent its part before this rank has begun. */
  int n = 0;
  while (self->net->compute.children[n] != arrived->source) n++;
  self->children[n] = blob_move(&arrived->body);
  self->arrived++;
  send_if_complete(self);
}

void allreduce_end(allreduce *self) {
  self->calls_differed = self->calls_differ;
  free(self->call);
  self->call = NULL;
  self->phase = NOT_REDUCING;
}
