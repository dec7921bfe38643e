#include "client/vote.h"

#include <stdlib.h>
#include <string.h>

static void put_ballot(blob *message, const ballot *own) {
  PUT(message, own->calls_differ);
  blob_put_failure(message, &own->why);
  PUT(message, own->peaks);
  PUT(message, own->sum_count);
  blob_put(message, own->sums, own->sum_count * sizeof(uint64_t));
}

/* The counts differ only where the calls do, which is an error anyway. */
static void add_ballot(blob *message, ballot *total) {
  double peaks[PEAK_COUNT];
  int sum_count;
  bool calls_differ;
  GET(message, calls_differ);
  total->calls_differ |= calls_differ;
  blob_get_failure(message, &total->why);
  GET(message, peaks);
  GET(message, sum_count);
  for (int n = 0; n < PEAK_COUNT; n++) total->peaks[n] = MAX(total->peaks[n], peaks[n]);
  for (int n = 0; n < sum_count; n++) {
    uint64_t value = blob_get_int(message);
    if (n < total->sum_count) total->sums[n] += value;
  }
}

/* MPI_Finalize stands in for cairn_finalize on a rank that has left that out. */
static bool is_last_call(const char *call) {
  return !strcmp(call, "cairn_finalize") || !strcmp(call, "MPI_Finalize");
}

static void add_child(vote *self, int n) {
  const char *call = blob_get_text(&self->children[n]);
  bool differs = strcmp(call, self->call) != 0 && !(is_last_call(call) && is_last_call(self->call));
  self->ballot->calls_differ |= differs;
  if (differs && !self->ballot->why.code)
    failure_set(&self->ballot->why, CAIRN_ERR_USAGE,
                "rank %d called %s, but rank %d called %s; every compute rank must make the same "
                "collective calls",
                self->net->rank, self->call, self->net->compute.children[n], call);
  add_ballot(&self->children[n], self->ballot);
  if (!self->ballot->why.code) blob_put_rest(&self->ballot->gathered, &self->children[n]);
  blob_free(&self->children[n]);
}

static void advance(vote *self) {
  const team *tree = &self->net->compute;
  if (self->phase != GATHERING || self->arrived < team_child_count(tree)) return;
  for (int n = 0; n < self->arrived; n++) add_child(self, n);
  self->arrived = 0;
  blob message = {0};
  if (tree->index) blob_put_text(&message, self->call);
  put_ballot(&message, self->ballot);
  if (tree->index) {
    blob_put_rest(&message, &self->ballot->gathered);
    post_send(&self->net->mail, tree->parent, BALLOT, &message);
    self->phase = SENT_UP;
  } else {
    blob_put_rest(&message, &self->ballot->payload);
    post_to_children(&self->net->mail, tree, VERDICT, &message);
    self->phase = DECIDED;
  }
  blob_free(&message);
}

void vote_start(vote *self, const char *call, ballot *mine) {
  self->call = text_copy(call);
  self->ballot = mine;
  mine->calls_differ = false;
  self->phase = GATHERING;
  advance(self);
}

static void take_verdict(vote *self, blob *verdict) {
  ballot *own = self->ballot;
  post_to_children(&self->net->mail, &self->net->compute, VERDICT, verdict);
  own->why.code = CAIRN_OK;
  memset(own->peaks, 0, sizeof own->peaks);
  for (int n = 0; n < own->sum_count; n++) own->sums[n] = 0;
  add_ballot(verdict, own);
  blob_free(&own->payload);
  own->payload = blob_move(verdict);
  self->phase = DECIDED;
}

void vote_receive(vote *self, letter *arrived) {
  if (arrived->kind == VERDICT) {
    take_verdict(self, &arrived->body);
    return;
  }
  /* A child may be ahead, and have voted before this rank has begun. */
  int n = 0;
  while (self->net->compute.children[n] != arrived->source) n++;
  self->children[n] = blob_move(&arrived->body);
  self->arrived++;
  advance(self);
}

void vote_end(vote *self) {
  self->calls_differed = self->ballot->calls_differ;
  free(self->call);
  self->call = NULL;
  self->phase = NO_VOTE;
}
