/* The calls on named files, and on groups of them. */
#include "client/instance.h"
#include "common/system.h"
#include "store/paths.h"

#include <stdlib.h>

/* A model that overlooks a failed read would replace its restart with initial values. */
static void require_not_unread(model_state *state, const char *path) {
  cairn_io *io = state->io;
  if (!state->unread_path || !path || !is_root(io) || io->errors.call.code) return;
  if (paths_same_file(path, state->unread_path))
    failure_set(&io->errors.call, CAIRN_ERR_USAGE,
                "%s is not replaced, because cairn_read of it failed; read it again, move it away, "
                "or write elsewhere",
                path);
}

/* A file that is absent has nothing to lose. */
static void note_read(model_state *state, const char *path) {
  free(state->unread_path);
  bool unread = state->io->errors.call.code && path && is_root(state->io) && path_exists(path);
  state->unread_path = unread ? path_absolute(path) : NULL;
}

int cairn_write(cairn_state *state, const char *path) {
  if (!state) return CAIRN_ERR_USAGE;
  cairn_io *io = state->of->io;
  TRY(call_begin(io, "cairn_write of state %d (\"%s\") to \"%s\"", state->of->number,
                 state->of->schema.name, path ? path : ""));
  require_sound(state->of, false);
  require_not_unread(state->of, path);
  write_named(state->of->layout->as_one_file(state->of, scheduler_clock(&io->scheduler)), path);
  if (io->pending.in_group) io->pending.commit.stall += seconds_now() - io->call.began;
  return call_end(io);
}

int cairn_read(cairn_state *state, const char *path) {
  if (!state) return CAIRN_ERR_USAGE;
  TRY(call_begin(state->of->io, "cairn_read of state %d (\"%s\") from \"%s\"", state->of->number,
                 state->of->schema.name, path ? path : ""));
  state->of->layout->read(state->of, path, scheduler_clock(&state->of->io->scheduler));
  note_read(state->of, path);
  return call_end(state->of->io);
}

/* Even if they fail with an earlier call's error, these two open or close the group, since the
 * model will go on as if they had. */
int cairn_begin_group(cairn_io *io) {
  TRY(call_begin(io, "cairn_begin_group"));
  require_no_group(io);
  call_agree(io, NULL);
  if (!io->allreduce.calls_differed) write_begin_group(io);
  return call_end(io);
}

int cairn_end_group(cairn_io *io) {
  TRY(call_begin(io, "cairn_end_group"));
  if (!io->pending.in_group && !io->errors.call.code)
    failure_set(&io->errors.call, CAIRN_ERR_USAGE, "cairn_end_group: call cairn_begin_group first");
  call_agree(io, NULL);
  /* Only a failed write drops the group. Any other error came too late to harm its files. */
  if (!io->allreduce.calls_differed) write_commit(io);
  return call_end(io);
}

int cairn_check_path(cairn_io *io, const char *path) {
  TRY(call_begin(io, "cairn_check_path of \"%s\"", path ? path : ""));
  require_path(io, path);
  char *whole = path_for_leader(path);
  call_query(io, CHECK_PATH, path_query_pack(&(path_query){whole}), NULL);
  free(whole);
  return call_end(io);
}
