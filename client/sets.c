#include "client/sets.h"

#include "client/instance.h"
#include "client/read.h"

#include <stdlib.h>

/* What stands for each state in a set. The caller frees the list. */
static model_state **list_members(cairn_io *io, const cairn_clock *now) {
  model_state **members = NEW(model_state *, io->state_count);
  for (int s = 0; s < io->state_count; s++)
    members[s] = io->states[s]->layout->as_one_file(io->states[s], now);
  return members;
}

static int prepare_set(cairn_io *io) {
  model_state **members = list_members(io, NULL);
  int code = agree_and_prepare(io, members, io->state_count, &(uint64_t){0}, &(bool){false});
  free(members);
  return code;
}

static int write_set(cairn_io *io, const cairn_clock *now, bool by_model) {
  (void)by_model;
  model_state **members = list_members(io, now);
  int code = write_states(io, members, io->state_count, NULL, now);
  free(members);
  if (code) return code;
  bool permanent = scheduler_is_permanent(io, now);
  scheduler_note_saved(io, now);
  return write_commit_set(io, now, permanent);
}

static int check_files(cairn_io *io) {
  for (int s = 0; s < io->state_count; s++) {
    model_state *state = io->states[s];
    if (state->layout->check_file_of_set) TRY(state->layout->check_file_of_set(state));
  }
  return CAIRN_OK;
}

/* Some damage shows only as a set is read. The leader then chooses again. */
static int read_newest_set(cairn_io *io, model_state **members, bool *found, cairn_clock *clock) {
  TRY(read_prepare(io, members, io->state_count));
  for (bool again = false;; again = true) {
    TRY(read_map_set(io, members, io->state_count, again, found, clock));
    if (!*found) return CAIRN_OK;
    TRY(check_files(io));
    if (!read_values(io, members, io->state_count)) return CAIRN_OK;
    for (int s = 0; s < io->state_count; s++) io->states[s]->read_failed |= members[s]->found;
    if (io->errors.call.code != CAIRN_ERR_DAMAGED) return io->errors.call.code;
    io->errors.call.code = CAIRN_OK;
  }
}

static int restore_set(cairn_io *io, cairn_clock *when, bool *found) {
  model_state **members = list_members(io, NULL);
  cairn_clock clock = {0};
  if (!when && !io->errors.call.code)
    failure_set(&io->errors.call, CAIRN_ERR_USAGE, "the clock is NULL; give the model's");
  if (read_newest_set(io, members, found, &clock)) *found = false;
  free(members);
  for (int s = 0; s < io->state_count; s++) read_conclude(io->states[s]);
  if (*found && when) {
    *when = clock;
    scheduler_note_saved(io, when);
  }
  return io->errors.call.code;
}

/* Only the leader knows which of these the restored set holds. */
static int finish(cairn_io *io) {
  finish_query unread = {0};
  for (int s = 0; is_root(io) && s < io->state_count; s++) {
    const model_state *state = io->states[s];
    if (!state->found || state->was_read_count < state->schema.field_count)
      *APPEND(unread.states, unread.count) = state->schema;
  }
  int code = call_query(io, FINISH, finish_query_pack(&unread), NULL);
  free(unread.states);
  return code;
}

const destination SETS = {.prepare = prepare_set,
                          .checkpoint = write_set,
                          .restore = restore_set,
                          .finish = finish,
                          .newest_is_restored = true};
