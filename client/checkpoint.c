/* The calls on all states together. They use a checkpoint set, or else the files that MAPL's keys
 * name. */
#include "client/mapl.h"
#include "server/store/set.h"

#include <stdlib.h>

static int prepare_all(cairn_io *io) {
  if (io->mapl.names_files) TRY(mapl_look_up(io));
  component **images = NULL;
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
static component **set_members(cairn_io *io, const cairn_clock *now) {
  component **members = NEW(component *, io->state_count);
  for (int s = 0; s < io->state_count; s++) members[s] = image_to_write(io->states[s], now);
  return members;
}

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
  require_clock(io, now);
  require_no_group(io);
  require_states(io);
  report_stray_settings(io);
  if (io->mapl.names_files) return mapl_checkpoint(io, now, !reasons);
  component **members = set_members(io, now);
  int code = write_states(io, members, io->state_count, NULL);
  free(members);
  if (code) return code;
  io->commit.clock = *now;
  io->commit.permanent = is_permanent(io, now);
  pacing_note_saved(io, now);
  return write_commit(io);
}

int cairn_checkpoint(cairn_io *io, const cairn_clock *now) {
  TRY(call_begin(io, "cairn_checkpoint of %s at %s", states_format(io).text,
                 clock_format(now).text));
  checkpoint_write(io, now, 0);
  return call_end(io);
}

static int restore_from(cairn_io *io, component **members, int skip, set_choice *choice) {
  blob order = {0}, answer;
  blob_put_int(&order, skip);
  for (int n = 0; n < io->state_count; n++) blob_put_int(&order, members[n]->number);
  *choice = (set_choice){0};
  int code = call_query(io, MAP_SET, &order, &answer);
  if (!blob_ended(&answer)) GET(&answer, *choice);
  if (!code && choice->found) code = read_mapped(io, members, io->state_count, &answer);
  blob_free(&answer);
  return code;
}

/* The leader passes over the sets that it can see are damaged. One may still fail as it is read. */
static int restore(cairn_io *io, component **members, cairn_clock *when, bool *found) {
  TRY(read_prepare(io, members, io->state_count));
  for (int s = 0; s < io->state_count; s++) {
    if (layout_of(io->states[s]) != ON_CUBE) continue;
    TRY(call_agree(io, NULL));
    if (is_damage(mapl_inspect(io->states[s], NULL, &(file_style){0}))) io->why.code = CAIRN_OK;
  }
  set_choice choice = {.position = -1};
  while (restore_from(io, members, choice.position + 1, &choice) &&
         set_falls_back(&io->why, choice.position, choice.count, is_root(io)))
    io->why.code = CAIRN_OK;
  if (io->why.code || !choice.found) return io->why.code;
  for (int s = 0; s < io->state_count; s++) image_report(io->states[s], 0);
  *when = choice.clock;
  *found = true;
  pacing_note_saved(io, when);
  return CAIRN_OK;
}

int cairn_restore(cairn_io *io, cairn_clock *when, bool *found) {
  *found = false;
  TRY(call_begin(io, "cairn_restore of %s", states_format(io).text));
  require_states(io);
  if (io->mapl.names_files) {
    mapl_restore(io, when, found);
  } else {
    for (int s = 0; s < io->state_count; s++) io->states[s]->found = false;
    component **members = set_members(io, NULL);
    restore(io, members, when, found);
    free(members);
  }
  return call_end(io);
}
