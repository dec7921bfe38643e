/* Reading, as a compute rank does it. */
#include "client/client.h"

#include <stdlib.h>

static void forget_reading(component *state) {
  free(state->was_read);
  state->was_read = NEW(bool, state->was_read_count = state->schema.field_count);
  state->found = false;
}

int read_prepare(cairn_io *io, component **states, int count) {
  require_no_group(io);
  for (int n = 0; n < count; n++) forget_reading(states[n]);
  TRY(prepare_states(io, states, count, &(uint64_t){0}, &(bool){false}));
  for (int n = 0; n < count && !io->why.code; n++) component_check_bound(states[n], true, &io->why);
  /* The read takes over the snapshot's buffer. Any error is agreed on by the query that follows. */
  AWAIT(io, !io->mover.first);
  return CAIRN_OK;
}

/* The buffer is small, so there is no vote on whether every rank has got it. */
static void make_flow(component *state, flow *out) {
  flow_make(out, state, state->was_read, SMALL_RING);
  failure why;
  if (!pages_map(&state->snapshot, out->buffer_bytes, &why)) return;
  failure_set(&why, why.code, "state \"%s\": rank %d %s to read it; give the job more memory",
              state->schema.name, state->io->net.rank, why.message);
  abort_job(state->io->net.data, &why);
}

static int receive_states(cairn_io *io, component **states, int count) {
  flow *flows = NEW(flow, count);
  blob order = {0}, answer = {0};
  for (int n = 0; n < count; n++)
    if (states[n]->found) blob_put_int(&order, states[n]->number);
  root_order(io, READ, &order);
  for (int n = 0; n < count; n++) {
    if (states[n]->found) make_flow(states[n], &flows[n]);
    mover_add(&io->mover, &flows[n]);
  }
  AWAIT(io, !io->mover.first);
  root_await_answer(io, &answer);
  call_agree(io, NULL);
  for (int n = 0; n < count; n++) flow_free(&flows[n]);
  free(flows);
  blob_free(&order);
  blob_free(&answer);
  return io->why.code;
}

/* After falling back, a field that a failed read has overwritten must be read again. */
static void take_map(component *state, blob *answer) {
  GET(answer, state->found);
  for (int f = 0; f < state->schema.field_count; f++) {
    bool wanted = false;
    if (state->found) GET(answer, wanted);
    if (state->was_read[f] && !wanted)
      failure_set(&state->io->why, CAIRN_ERR_MISMATCH,
                  "a damaged set has overwritten the field \"%s\", which the set before it lacks; "
                  "move the damaged set away, and run again",
                  state->schema.fields[f].name);
    state->was_read[f] = wanted;
  }
}

int read_mapped(cairn_io *io, component **states, int count, blob *answer) {
  for (int n = 0; n < count; n++) take_map(states[n], answer);
  int code = io->why.code ? io->why.code : receive_states(io, states, count);
  for (int n = 0; !code && n < count; n++) code = replicas_spread(states[n]);
  for (int n = 0; code && n < count; n++) states[n]->found = false;
  return code;
}

int read_named(component *state, const char *path) {
  cairn_io *io = state->io;
  require_path(io, path);
  TRY(read_prepare(io, &state, 1));
  blob order = {0}, answer;
  put_path(&order, path);
  blob_put_int(&order, state->number);
  int code = call_query(io, MAP_FILE, &order, &answer);
  if (!code) code = read_mapped(io, &state, 1, &answer);
  blob_free(&answer);
  return code;
}

bool cairn_was_read(const cairn_state *state, const char *field) {
  if (!state || !state->of->found) return false;
  if (!field) return true;
  int f = names_find(&state->of->schema.field_names, field);
  return f >= 0 && f < state->of->was_read_count && state->of->was_read[f];
}
