#include "client/read.h"

#include "client/instance.h"
#include "client/replicas.h"

#include <stdlib.h>

/* How much of a large snapshot's buffer a read may use. */
enum { READ_ROOM = BATCH_BYTES };

static void forget_reading(model_state *state) {
  free(state->was_read);
  state->was_read = NEW(bool, state->was_read_count = state->schema.field_count);
  state->found = false;
}

static bool is_readable(const model_state *state, int f) {
  return !(state->schema.fields[f].marks & CAIRN_WRITE_ONLY);
}

/* It lays out the messages of a file that has every field, and finds room for them now, while a
 * failure can still be agreed on. */
static void expect_every_field(model_state *state) {
  bool *wanted = NEW(bool, state->schema.field_count);
  for (int f = 0; f < state->schema.field_count; f++) wanted[f] = is_readable(state, f);
  flow_free(&state->reads);
  flow_make(&state->reads, state, wanted, SMALL_RING);
  free(wanted);
  pages room = {0};
  failure why;
  if (state->reads.buffer_bytes <= state->snapshot.size) return;
  if (pages_map(&room, state->reads.buffer_bytes, &why)) {
    failure_set(&state->io->errors.call, why.code,
                "state \"%s\": rank %d %s to read it; give the job more memory", state->schema.name,
                state->io->net.rank, why.message);
    return;
  }
  pages_unmap(&state->snapshot);
  state->snapshot = room;
}

int read_prepare(cairn_io *io, model_state **states, int count) {
  require_no_group(io);
  for (int n = 0; n < count; n++) forget_reading(states[n]);
  TRY(agree_and_prepare(io, states, count, &(uint64_t){0}, &(bool){false}));
  /* The read takes over the snapshot's buffer. Any error is agreed on by the query that follows. */
  AWAIT(io, !io->mover.first);
  for (int n = 0; n < count && !io->errors.call.code; n++)
    if (!state_check_bound(states[n], true, &io->errors.call)) expect_every_field(states[n]);
  return CAIRN_OK;
}

/* The buffer holds two of the largest messages of a whole file, and so one of any part of it. */
static void start_receiving(model_state *state) {
  bool whole = state->reads.state != NULL; /* not after falling back */
  for (int f = 0; whole && f < state->schema.field_count; f++)
    whole = state->was_read[f] == is_readable(state, f);
  if (!whole) {
    flow_free(&state->reads);
    flow_make(&state->reads, state, state->was_read, MIN(MAX(state->snapshot.size, 1), READ_ROOM));
  }
  mover_add(&state->io->mover, &state->reads);
}

static int receive_states(cairn_io *io, model_state **states, int count) {
  leader_link_send(&io->leader, &io->net, READ, NO_BODY);
  for (int n = 0; n < count; n++)
    if (states[n]->found) start_receiving(states[n]);
  AWAIT(io, !io->mover.first);
  for (int n = 0; n < count; n++) flow_free(&states[n]->reads);
  call_await_answer(io);
  return call_agree(io, NULL);
}

/* After falling back, a field that a failed read has overwritten must be read again. */
static void take_map(model_state *state, const mapped_file *file) {
  state->found = file->found;
  for (int f = 0; f < state->schema.field_count; f++) {
    bool wanted = file->found && file->fields[f];
    if (state->was_read[f] && !wanted)
      failure_set(&state->io->errors.call, CAIRN_ERR_MISMATCH,
                  "a damaged set has overwritten the field \"%s\", which the set before it lacks; "
                  "move the damaged set away, and run again",
                  state->schema.fields[f].name);
    state->was_read[f] = wanted;
  }
}

/* The result has no files. */
static map_answer map_files(cairn_io *io, model_state **states, const map_query *query) {
  blob body;
  map_answer answer = {0};
  if (!call_query(io, MAP, map_query_pack(query), &body)) answer = map_answer_unpack(&body);
  for (int n = 0; n < answer.count; n++) take_map(states[n], &answer.files[n]);
  free(answer.files);
  blob_free(&body);
  return (map_answer){.found = answer.found, .clock = answer.clock};
}

int read_map_named(cairn_io *io, const named_read *files, int count, const char *remedy) {
  model_state **states = NEW(model_state *, count);
  map_query query = {.remedy = remedy, .files = NEW(file_to_map, count), .count = count};
  for (int n = 0; n < count; n++) {
    states[n] = files[n].state;
    query.files[n] =
        (file_to_map){states[n]->number, path_for_leader(files[n].path), files[n].inspected};
  }
  if (!read_prepare(io, states, count)) map_files(io, states, &query);
  for (int n = 0; n < count; n++) free((char *)query.files[n].path);
  free(query.files);
  free(states);
  return io->errors.call.code;
}

int read_map_set(cairn_io *io, model_state **states, int count, bool again, bool *found,
                 cairn_clock *clock) {
  map_query query = {.of_set = true,
                     .again = again,
                     .remedy = "",
                     .files = NEW(file_to_map, count),
                     .count = count};
  for (int n = 0; n < count; n++)
    query.files[n] = (file_to_map){.state = states[n]->number, .path = ""};
  map_answer answer = map_files(io, states, &query);
  free(query.files);
  *found = answer.found;
  *clock = answer.clock;
  return io->errors.call.code;
}

int read_values(cairn_io *io, model_state **states, int count) {
  int code = receive_states(io, states, count);
  for (int n = 0; !code && n < count; n++) code = replicas_spread(states[n]);
  return code;
}

void read_conclude(model_state *state) {
  const cairn_io *io = state->io;
  if (io->errors.call.code)
    state->found = false;
  else if (state->layout->take_read)
    state->layout->take_read(state);
  if (!state->found) return;
  state->read_failed = false;
  if (!io->adapter.destination->newest_is_restored) state->restore_failed = false;
}

bool cairn_was_read(const cairn_state *state, const char *field) {
  if (!state || !state->of->found) return false;
  if (!field) return true;
  int f = names_find(&state->of->schema.field_names, field);
  return f >= 0 && f < state->of->was_read_count && state->of->was_read[f];
}
