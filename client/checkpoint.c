/* Checkpoint sets, as a compute rank sees them. */
#include "client/client.h"
#include "server/store/set.h"

static void require_states(cairn_io *io) {
  if (!io->state_count && !io->why.code)
    failure_set(&io->why, CAIRN_ERR_USAGE, "%s: add a state first", io->call);
}

/* The first set at or after each of keep_every's marks. */
static bool is_permanent(const cairn_io *io, const cairn_clock *now) {
  const settings *chosen = &io->settings;
  return chosen->keep_every.count &&
         interval_due(chosen->schedule.calendar, &chosen->keep_every,
                      io->pacing.has_saved ? &io->pacing.saved : NULL, now);
}

int checkpoint_write(cairn_io *io, const cairn_clock *now, unsigned reasons) {
  (void)reasons;
  require_no_group(io);
  require_states(io);
  TRY(write_states(io, io->states, io->state_count, NULL));
  io->commit.clock = *now;
  io->commit.permanent = is_permanent(io, now);
  pacing_note_saved(io, now);
  return write_commit(io);
}

int cairn_checkpoint(cairn_io *io, const cairn_clock *now) {
  TRY(call_begin(io, "cairn_checkpoint of %d states at %s", io ? io->state_count : 0,
                 clock_format(now).text));
  require_clock(io, now);
  checkpoint_write(io, now, 0);
  return call_end(io);
}

static int restore_from(cairn_io *io, int skip, set_choice *choice) {
  blob order = {0}, answer;
  blob_put_int(&order, skip);
  for (int n = 0; n < io->state_count; n++) blob_put_int(&order, n);
  *choice = (set_choice){0};
  int code = call_query(io, MAP_SET, &order, &answer);
  if (!code) GET(&answer, *choice);
  if (choice->found) code = read_mapped(io, io->states, io->state_count, &answer);
  blob_free(&answer);
  return code;
}

/* The leader passes over the sets that it can see are damaged. One may still fail as it is read. */
static int restore(cairn_io *io, cairn_clock *when, bool *found) {
  require_states(io);
  TRY(read_prepare(io, io->states, io->state_count));
  set_choice choice = {.position = -1};
  while (is_damage(restore_from(io, choice.position + 1, &choice)) &&
         choice.position + 1 < choice.count) {
    if (is_root(io)) say("falling back past a damaged set: %s", io->why.message);
    io->why.code = CAIRN_OK;
  }
  if (io->why.code || !choice.found) return io->why.code;
  *when = choice.clock;
  *found = true;
  pacing_note_saved(io, when);
  return CAIRN_OK;
}

int cairn_restore(cairn_io *io, cairn_clock *when, bool *found) {
  *found = false;
  TRY(call_begin(io, "cairn_restore of %d states", io ? io->state_count : 0));
  restore(io, when, found);
  return call_end(io);
}
