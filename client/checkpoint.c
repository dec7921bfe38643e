/* The calls on all states together. They use a checkpoint set, or else the files that MAPL's keys
 * name. */
#include "adapters/mapl/mapl.h"

#include <stdlib.h>

static int prepare_all(cairn_io *io) {
  if (io->mapl.names_files) TRY(mapl_look_up(io));
  model_state **images = NULL;
  int count = 0;
  for (int s = 0; s < io->state_count; s++) {
    int files = io->mapl.names_files ? mapl_cut(io->states[s], false).count : 1;
    if (images_make(io->states[s], files)) break;
    for (int n = 0; n < files; n++) *APPEND_POINTER(images, count) = image_of(io->states[s], n);
  }
  prepare_states(io, images, count, &(uint64_t){0}, &(bool){false});
  free(images);
  return io->why.code;
}

int cairn_prepare(cairn_io *io) {
  TRY(call_begin(io, "cairn_prepare of %s", states_format(io).text));
  prepare_all(io);
  return call_end(io);
}

/* What stands for each state in a set. The caller frees the list. */
static model_state **set_members(cairn_io *io, const cairn_clock *now) {
  model_state **members = NEW(model_state *, io->state_count);
  for (int s = 0; s < io->state_count; s++) members[s] = image_to_write(io->states[s], now);
  return members;
}

static void require_states(cairn_io *io) {
  if (!io->state_count && !io->why.code)
    failure_set(&io->why, CAIRN_ERR_USAGE, "%s: add a state first", io->call);
}

int checkpoint_write(cairn_io *io, const cairn_clock *now, unsigned reasons) {
  require_clock(io, now);
  require_no_group(io);
  require_states(io);
  for (int s = 0; s < io->state_count; s++) require_sound(io->states[s], true);
  report_stray_settings(io);
  if (io->mapl.names_files) return mapl_checkpoint(io, now, !reasons);
  model_state **members = set_members(io, now);
  int code = write_states(io, members, io->state_count, NULL, now);
  free(members);
  if (code) return code;
  io->commit.clock = *now;
  io->commit.permanent = scheduler_is_permanent(io, now);
  scheduler_note_saved(io, now);
  return write_commit(io);
}

int cairn_checkpoint(cairn_io *io, const cairn_clock *now) {
  TRY(call_begin(io, "cairn_checkpoint of %s at %s", states_format(io).text,
                 clock_format(now).text));
  checkpoint_write(io, now, 0);
  return call_end(io);
}

static int map_set(cairn_io *io, model_state **members, bool again, set_choice *choice) {
  blob order = {0}, answer;
  blob_put_int(&order, again);
  for (int n = 0; n < io->state_count; n++) blob_put_int(&order, members[n]->number);
  int code = call_query(io, MAP_SET, &order, &answer);
  if (!code) GET(&answer, *choice);
  if (!code && choice->found) code = read_take_maps(members, io->state_count, &answer);
  blob_free(&answer);
  for (int s = 0; !code && choice->found && s < io->state_count; s++)
    code = mapl_inspect_member(io->states[s]);
  return code;
}

/* Some damage shows only as a set is read. The leader then chooses again. */
static int restore(cairn_io *io, model_state **members, set_choice *choice) {
  TRY(read_prepare(io, members, io->state_count));
  for (bool again = false;; again = true) {
    TRY(map_set(io, members, again, choice));
    if (!choice->found || !read_values(io, members, io->state_count)) return CAIRN_OK;
    for (int s = 0; s < io->state_count; s++) io->states[s]->read_failed |= members[s]->found;
    if (io->why.code != CAIRN_ERR_DAMAGED) return io->why.code;
    io->why.code = CAIRN_OK;
  }
}

static void restore_set(cairn_io *io, cairn_clock *when, bool *found) {
  model_state **members = set_members(io, NULL);
  set_choice choice = {0};
  if (!when && !io->why.code)
    failure_set(&io->why, CAIRN_ERR_USAGE, "the clock is NULL; give the model's");
  *found = !restore(io, members, &choice) && choice.found;
  free(members);
  for (int s = 0; s < io->state_count; s++) image_report(io->states[s]);
  if (!*found || !when) return;
  *when = choice.clock;
  scheduler_note_saved(io, when);
}

int cairn_restore(cairn_io *io, cairn_clock *when, bool *found) {
  *found = false;
  TRY(call_begin(io, "cairn_restore of %s", states_format(io).text));
  require_states(io);
  if (io->mapl.names_files)
    mapl_restore(io, when, found);
  else
    restore_set(io, when, found);
  for (int s = 0; s < io->state_count; s++) io->states[s]->restore_failed = io->why.code;
  return call_end(io);
}

void put_unread_states(cairn_io *io, blob *order) {
  if (io->mapl.names_files) mapl_report_unread(io);
  for (int s = 0; is_root(io) && !io->mapl.names_files && s < io->state_count; s++) {
    const model_state *state = io->states[s];
    if (!state->found || state->was_read_count < state->schema.field_count)
      schema_put(order, &state->schema);
  }
}
