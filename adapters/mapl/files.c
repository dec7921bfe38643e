/* The restarts and checkpoints that MAPL's keys name: a file, or a few, for each state. Names and
 * keys are alike on every rank, and so are the errors in them. */
#include "adapters/mapl/cube.h"
#include "adapters/mapl/layout.h"
#include "adapters/mapl/mapl.h"
#include "adapters/mapl/read.h"
#include "adapters/mapl/values.h"
#include "common/calendar.h"
#include "common/name_list.h"
#include "store/group.h"

#include <stdlib.h>
#include <string.h>

static const mapl_state_keys *keys_of(const model_state *state) { return layout_of(state)->keys; }

/* As in MAPL, an empty state has no files. */
static bool is_empty(const model_state *state) { return !state->schema.field_count; }

static file_cut cut_of(const model_state *state, bool reading) {
  const mapl_state_keys *keys = keys_of(state);
  int parts = reading ? keys->read_parts : keys->write_parts;
  if (grid_of(state) != ON_CUBE) return UNCUT;
  if (reading ? keys->read_by_face : keys->write_by_face) return (file_cut){BY_FACE, CUBE_FACES};
  return parts ? (file_cut){BY_BAND, parts} : UNCUT;
}

static bool has_dim(const model_state *state, const char *name) {
  return names_find(&state->schema.dim_names, name) >= 0;
}

static int check_keys_fit(const model_state *state, failure *why) {
  const mapl_state_keys *keys = keys_of(state);
  bool splits = keys->read_parts || keys->write_parts || keys->read_by_face || keys->write_by_face;
  bool flips = keys->positive_up && (has_dim(state, "lev") || has_dim(state, "edge"));
  if (grid_of(state) == AS_DESCRIBED && has_dim(state, "lat") && (splits || flips))
    return FAIL(why, CAIRN_ERR_SETTING,
                "state \"%s\": split files and CHECKPOINT_POSITIVE: up need a state on a cube; "
                "turn them off for this component",
                state->schema.name);
  if (keys->binary && grid_of(state) == ON_CUBE && (flips || cut_of(state, false).count > 1))
    return FAIL(why, CAIRN_ERR_SETTING,
                "state \"%s\": a binary file cannot say that it is split or has "
                "CHECKPOINT_POSITIVE: up; turn those off for this component, or use pnc4",
                state->schema.name);
  if (keys->header && grid_of(state) == AS_DESCRIBED)
    return FAIL(why, CAIRN_ERR_SETTING,
                "state \"%s\": INTERNAL_HEADER needs a state on a cube or on tiles; set it to 0 "
                "for this component",
                state->schema.name);
  for (int reading = 0; reading < 2; reading++) {
    int rows = CUBE_FACES * layout_of(state)->cube.n, count = cut_of(state, reading).count;
    if (rows % count)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "state \"%s\": its %d rows do not split into %d equal files; change %s",
                  state->schema.name, rows, count, reading ? "NUM_READERS" : "NUM_WRITERS");
  }
  return CAIRN_OK;
}

static int find_keys(model_state *state, failure *why) {
  mapl_layout *layout = mapl_layout_give(state);
  mapl_state_keys keys;
  if (layout->keys) return CAIRN_OK;
  TRY(mapl_find_state(state->io->settings, state->schema.name, &keys, why));
  layout->keys = duplicate(&keys, sizeof keys);
  return CAIRN_OK;
}

static int look_up(model_state *state, failure *why) {
  TRY(find_keys(state, why));
  const mapl_layout *layout = layout_of(state);
  for (int f = 0; layout->keys->bootstrap && f < state->schema.field_count; f++)
    if (!(state->schema.fields[f].marks & CAIRN_OPTIONAL))
      cairn_mark_field(state->blocks[0], state->schema.fields[f].name, CAIRN_OPTIONAL);
  return check_keys_fit(state, why);
}

/* `paths` has the earlier states' checkpoint files. */
static int check_own_path(const cairn_io *io, int s, names *paths, failure *why) {
  const char *path = keys_of(io->states[s])->checkpoint;
  if (!*path || is_empty(io->states[s])) return CAIRN_OK;
  int earlier = names_find(paths, path);
  names_add(paths, path, s);
  if (earlier < 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              "%s_CHECKPOINT_FILE and %s_CHECKPOINT_FILE are both %s; give each state its own",
              io->states[earlier]->schema.name, io->states[s]->schema.name, path);
}

static int look_up_all(cairn_io *io) {
  names paths = {0};
  for (int s = 0; !io->errors.call.code && s < io->state_count; s++)
    if (!look_up(io->states[s], &io->errors.call)) check_own_path(io, s, &paths, &io->errors.call);
  names_free(&paths);
  return call_agree(io, NULL);
}

static int prepare_files(cairn_io *io) {
  TRY(look_up_all(io));
  model_state **images = NULL;
  int count = 0;
  for (int s = 0; s < io->state_count; s++) {
    int files = cut_of(io->states[s], false).count;
    if (images_update(io->states[s], files)) break;
    for (int n = 0; n < files; n++) *APPEND_POINTER(images, count) = image_of(io->states[s], n);
  }
  int code = agree_and_prepare(io, images, count, &(uint64_t){0}, &(bool){false});
  free(images);
  return code;
}

/* ---- The start of a run ---- */

static int start_run(cairn_io *io, const cairn_clock *start) {
  bool due;
  if (mapl_keys(io->settings)->started) return CAIRN_OK;
  TRY(mapl_start_segment(io->settings, start, &due, &io->errors.call));
  scheduler_begin_run(io, start, due);
  return CAIRN_OK;
}

/* MAPL finds these faults only at the end of the run. A name with a date in it must wait. */
static int check_destination(const model_state *state, failure *why) {
  const mapl_state_keys *keys = keys_of(state);
  file_cut cut = cut_of(state, false);
  if (is_empty(state) || !*keys->checkpoint || strchr(keys->checkpoint, '%')) return CAIRN_OK;
  int code = CAIRN_OK;
  for (int n = 0; !code && n < cut.count; n++) {
    char *path = cut_name(cut, keys->checkpoint, n);
    code = named_check(path, true, why);
    if (!code && keys->writes_final && !keys->overwrite && path_exists(path))
      code = FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s exists, and the run would end by writing it; move it away, or set "
                  "overwrite_checkpoint: true",
                  path);
    free(path);
  }
  return code;
}

/* The first of the cut's files that is there, or that is not. The caller frees it. */
static char *first_file(file_cut cut, const char *path, bool present) {
  for (int n = 0; n < cut.count; n++) {
    char *name = cut_name(cut, path, n);
    if (path_exists(name) == present) return name;
    free(name);
  }
  return NULL;
}

/* Bootstrapping excuses a restart that is not there at all, in any form. */
static int find_restart(const model_state *state, const char *path, bool *present, failure *why) {
  file_cut cut = cut_of(state, true), forms[] = {cut, UNCUT, {BY_BAND, 1}, {BY_FACE, CUBE_FACES}};
  char *first = cut_name(cut, path, 0);
  int code = group_settle(first, why); /* whose group has the others too */
  free(first);
  TRY(code);
  char *missing = first_file(cut, path, false), *other = NULL;
  for (int n = 0; missing && !other && n < LENGTH(forms); n++)
    other = first_file(forms[n], path, true);
  *present = !missing;
  if (other)
    code = FAIL(why, CAIRN_ERR_IO,
                "there is no restart %s, but there is %s; check SPLIT_RESTART, NUM_READERS and "
                "READ_RESTART_BY_FACE, and that no file is lost",
                missing, other);
  else if (missing && !keys_of(state)->bootstrap && !state->schema.optional)
    code = FAIL(why, CAIRN_ERR_IO,
                "there is no restart %s for the state \"%s\"; to start without it, mark the state "
                "CAIRN_OPTIONAL or, in an rc file, set MAPL_ENABLE_BOOTSTRAP: YES",
                missing, state->schema.name);
  free(missing);
  free(other);
  return code;
}

/* A misspelt key must not pass in silence. MAPL 3's files have no keys of their own. */
static void log_missing_key(const model_state *state, const char *effect, const char *ending) {
  const settings *chosen = state->io->settings;
  if (is_root(state->io) && chosen->log && !is_empty(state) &&
      mapl_keys(chosen)->keys == MAPL_RC_KEYS)
    say("%s %s: %s has no %s_%s", state->schema.name, effect, chosen->rc.path, state->schema.name,
        ending);
}

static int restore_state(model_state *state, const cairn_clock *start) {
  cairn_io *io = state->io;
  char path[SETTING_PATH];
  bool present = false;
  state->found = false;
  layout_of(state)->restored = true;
  layout_of(state)->fields_restored = state->schema.field_count;
  if (!keys_of(state)->reads && !keys_of(state)->is_export)
    log_missing_key(state, "keeps its initial values", "RESTART_FILE");
  if (!keys_of(state)->reads || is_empty(state)) return CAIRN_OK;
  TRY(mapl_restart_name(keys_of(state), start, path, &io->errors.call));
  if (is_root(io)) io->errors.call.code = find_restart(state, path, &present, &io->errors.call);
  contribution mine = {.maxima = {present}};
  call_agree(io, &mine);
  if (io->errors.call.code) return io->errors.call.code;
  if (mine.maxima[0] > 0)
    mapl_read(state, path, cut_of(state, true), start, ", or set MAPL_ENABLE_BOOTSTRAP: YES");
  if (!io->errors.call.code && is_root(io) && io->settings->log)
    say(state->found ? "restored %s from %s" : "%s keeps its initial values: there is no %s",
        state->schema.name, path);
  return io->errors.call.code;
}

static int restore_files(cairn_io *io, cairn_clock *start, bool *found) {
  require_no_group(io);
  require_clock(io, start);
  TRY(look_up_all(io));
  start_run(io, start);
  for (int s = 0; is_root(io) && !io->errors.call.code && s < io->state_count; s++)
    check_destination(io->states[s], &io->errors.call);
  TRY(call_wait(io));
  for (int s = 0; s < io->state_count; s++) {
    TRY(restore_state(io->states[s], start));
    *found |= io->states[s]->found;
  }
  return CAIRN_OK;
}

static void report_if_unread(model_state *state) {
  mapl_layout *layout = layout_of(state);
  char path[SETTING_PATH];
  name_list unread = {0};
  for (; layout->fields_restored < state->schema.field_count; layout->fields_restored++) {
    const field *values = &state->schema.fields[layout->fields_restored];
    if (!(values->marks & CAIRN_WRITE_ONLY) && !cairn_was_read(state->blocks[0], values->name))
      name_list_add(&unread, values->name);
  }
  if (!unread.count || !layout->keys->reads ||
      mapl_restart_name(layout->keys, &mapl_keys(state->io->settings)->start, path, &(failure){0}))
    return;
  char *restart = first_file(cut_of(state, true), path, true);
  if (restart)
    say("warning: the model has not read the %s of the state \"%s\" from %s, and so has gone on "
        "from its own values. Add every state and field before cairn_restore, or call cairn_read",
        name_list_format(&unread, "field").text, state->schema.name, restart);
  free(restart);
}

/* Local. Warns of the states and fields that were added too late for the restore. */
static void report_unread(cairn_io *io) {
  bool restored = false;
  for (int s = 0; s < io->state_count; s++)
    restored |= layout_of(io->states[s]) && layout_of(io->states[s])->restored;
  for (int s = 0; restored && is_root(io) && s < io->state_count; s++)
    if (!find_keys(io->states[s], &(failure){0})) report_if_unread(io->states[s]);
}

/* ---- Checkpoints ---- */

/* MAPL 3 has a directory for each time. */
static int make_parent(cairn_io *io, const char *path) {
  if (mapl_keys(io->settings)->keys != MAPL_YAML_KEYS) return CAIRN_OK;
  char *parent = path_parent(path);
  if (is_root(io)) directory_make(parent, &io->errors.call);
  free(parent);
  return call_agree(io, NULL);
}

static int write_state(model_state *state, const cairn_clock *now, bool final) {
  cairn_io *io = state->io;
  const mapl_state_keys *keys = keys_of(state);
  file_style style = {cut_of(state, false), keys->positive_up, now};
  char path[SETTING_PATH];
  if (!*keys->checkpoint && !layout_of(state)->checkpointed)
    log_missing_key(state, "is not written", "CHECKPOINT_FILE");
  layout_of(state)->checkpointed = true;
  TRY(mapl_checkpoint_name(keys, &mapl_keys(io->settings)->start, now, final, path,
                           &io->errors.call));
  if (!*path || is_empty(state)) return CAIRN_OK;
  TRY(make_parent(io, path));
  int code = images_update(state, style.cut.count);
  for (int n = 0; !code && n < style.cut.count; n++) {
    model_state *image = image_fill(state, n, &style);
    char *name = cut_name(style.cut, path, n);
    image->overwrite = keys->overwrite;
    code = write_named(image, name);
    image->overwrite = io->settings->overwrite;
    free(name);
  }
  return code;
}

/* The model's own checkpoint is MAPL's final one, whose names have no date. */
static int write_files(cairn_io *io, const cairn_clock *now, bool final) {
  TRY(look_up_all(io));
  cairn_clock start = scheduler_last_saved(&io->scheduler, now);
  TRY(start_run(io, &start));
  report_unread(io);
  write_begin_group(io);
  for (int s = 0; s < io->state_count; s++)
    if (write_state(io->states[s], now, final)) break;
  scheduler_note_saved(io, now);
  return write_commit_or_drop(io);
}

static int finish(cairn_io *io) {
  report_unread(io);
  return call_query(io, FINISH, finish_query_pack(&(finish_query){0}), NULL);
}

const destination MAPL_FILES = {.prepare = prepare_files,
                                .checkpoint = write_files,
                                .restore = restore_files,
                                .finish = finish};
