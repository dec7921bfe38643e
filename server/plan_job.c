#include "comm/orders.h"
#include "server/budget.h"
#include "server/job_kinds.h"

#include <stdlib.h>

typedef struct {
  job job;
  int peers_expected;
  int origin; /* from which errors count indices */
} plan_job;

void plan_job_keep_claims(writer_context *writer, control_message *arrived) {
  rank_claims sent = rank_claims_unpack(&arrived->body);
  writer_state *state = writer_find_state(writer, sent.state);
  *APPEND(state->claims, state->claim_count) =
      (control_message){.source = arrived->source, .body = blob_copy(&sent.claims)};
}

static int by_source(const void *a, const void *b) {
  return ((const control_message *)a)->source - ((const control_message *)b)->source;
}

static void take_claims(writer_state *state, int writer) {
  band_start(&state->band, &state->plan, writer);
  if (state->claim_count)
    qsort(state->claims, state->claim_count, sizeof(control_message), by_source);
  for (int n = 0; n < state->claim_count; n++) {
    band_add_peer(&state->band, state->claims[n].source, &state->claims[n].body);
    blob_free(&state->claims[n].body);
  }
  free(state->claims);
  state->claims = NULL;
  state->claim_count = 0;
}

/* A peer that has only spare copies sends nothing, as do most that hold a grid's longitudes. */
static int count_senders(const band *mine) {
  int count = 0;
  for (const peer *from = mine->peers; from < mine->peers + mine->peer_count; from++) {
    int n = 0;
    while (n < from->claim_count && is_spare_copy(from->weights[n])) n++;
    count += n < from->claim_count;
  }
  return count;
}

/* A send finishes only once it has been received. So a standing limit on each peer's open sends is
 * enough to bound what waits in MPI's queue here, and no further message is needed to renew it. */
static void send_grants(const writer_context *writer, const band *mine) {
  int credit = server_credit(writer->options.memory, count_senders(mine));
  for (const peer *to = mine->peers; to < mine->peers + mine->peer_count; to++) {
    send_grant grant = {mine->writer, credit, to->weights, to->claim_count};
    channel_send(&writer->net->control, to->rank, GRANT, send_grant_pack(&grant));
  }
}

static bool finish_once_all_have_claimed(job *work, window_ring *ring, bool has_turn) {
  (void)has_turn;
  const plan_job *self = (plan_job *)work;
  writer_state *state = work->state;
  const network *net = work->writer->net;
  failure why, *outcome = &work->outcome.why;
  if (state->claim_count < self->peers_expected) return false;
  take_claims(state, net->writers.index);
  if (band_settle(&state->band, self->origin, &why) && !outcome->code)
    failure_set(outcome, why.code, "state \"%s\": %s", state->schema.name, why.message);
  band_order_peers(&state->band);
  if (!outcome->code && window_ring_reserve(ring, state, &why))
    failure_set(outcome, why.code, "state \"%s\": writer rank %d %s; lower writer_memory",
                state->schema.name, net->rank, why.message);
  send_grants(work->writer, &state->band);
  work->busy = false;
  return true;
}

static const job_type PLAN_JOB = {.progress = finish_once_all_have_claimed};

job *plan_job_new(writer_context *writer, job_start *order) {
  plan_job *self = job_new(sizeof *self, &PLAN_JOB, writer, order);
  const network *net = writer->net;
  writer_state *state = self->job.state;
  plan_query query = plan_query_unpack(&order->details);
  writer_state_clear(state);
  state->schema = query.schema;
  plan_make(&state->plan, &state->schema, query.spreads,
            server_plan_options(&state->schema, net->compute.count, net->writers.count,
                                writer->options.memory));
  self->peers_expected = (int)query.peer_counts[net->writers.index];
  self->origin = query.origin;
  self->job.busy = true;
  return &self->job;
}
