/* A writer's part in cairn_prepare: it hears what its peers own, and tells them what to send. */
#include "server/writer.h"

#include <stdlib.h>

void writer_state_clear(writer_state *state) {
  source_free(&state->mapped);
  header_template_free(&state->named_template);
  header_template_free(&state->set_template);
  band_free(&state->band);
  plan_free(&state->plan);
  schema_free(&state->schema);
}

void planning_start(job *work, blob *order) {
  writer_state *state = work->state;
  const team *writers = &work->server->net->writers;
  writer_state_clear(state);
  work->origin = (int)blob_get_int(order);
  schema_get(order, &state->schema);
  spread *spreads = NEW(spread, state->schema.dim_count);
  blob_get(order, spreads, state->schema.dim_count * sizeof *spreads);
  plan_make(&state->plan, &state->schema, spreads,
            server_plan_options(&state->schema, work->server->net, work->server->options.memory));
  free(spreads);
  blob_take(order, writers->index * sizeof(int64_t));
  work->peers_expected = (int)blob_get_int(order);
}

static int by_source(const void *a, const void *b) {
  return ((const letter *)a)->source - ((const letter *)b)->source;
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

/* A synchronous send completes only once it is received, which returns the credit for free. So a
 * rank needs only a standing limit on its open sends to keep MPI's queue here bounded. */
static void send_grants(server *self, const band *mine) {
  int credit = server_grant(self->options.memory, count_senders(mine));
  for (const peer *to = mine->peers; to < mine->peers + mine->peer_count; to++) {
    blob grant = {0};
    blob_put_int(&grant, mine->writer);
    blob_put_int(&grant, credit);
    blob_put(&grant, to->weights, to->claim_count * sizeof(int));
    post_send(&self->net->mail, to->rank, GRANT, &grant);
    blob_free(&grant);
  }
}

bool planning_finish(job *work) {
  writer_state *state = work->state;
  if (state->claim_count < work->peers_expected) return false;
  band_start(&state->band, &state->plan, work->server->net->writers.index);
  if (state->claim_count) qsort(state->claims, state->claim_count, sizeof(letter), by_source);
  for (int n = 0; n < state->claim_count; n++) {
    band_add_peer(&state->band, state->claims[n].source, &state->claims[n].body);
    blob_free(&state->claims[n].body);
  }
  free(state->claims);
  state->claims = NULL;
  state->claim_count = 0;
  failure why;
  if (band_settle(&state->band, work->origin, &why)) {
    failure_set(&why, why.code, "state \"%s\": %s", state->schema.name, why.message);
    failure_keep_first(&work->why, &why);
  }
  band_order_peers(&state->band);
  if (!work->why.code && transfer_reserve(work->server->transfer, state, &why))
    failure_set(&work->why, why.code, "state \"%s\": writer rank %d %s; lower writer_memory",
                state->schema.name, work->server->net->rank, why.message);
  send_grants(work->server, &state->band);
  return true;
}
