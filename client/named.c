/* The calls on named files. Like those of checkpoint.c, they stand above MAPL's images, which in
 * turn stand on read.c and write.c. */
#include "adapters/mapl/mapl.h"
#include "common/system.h"
#include "store/paths.h"

#include <stdlib.h>

/* A model that overlooks a failed read would replace its restart with initial values. */
static void require_not_unread(model_state *state, const char *path) {
  cairn_io *io = state->io;
  if (!state->unread_path || !path || !is_root(io) || io->why.code) return;
  if (paths_same_file(path, state->unread_path))
    failure_set(&io->why, CAIRN_ERR_USAGE,
                "%s is not replaced, because cairn_read of it failed; read it again, move it away, "
                "or write elsewhere",
                path);
}

/* A file that is absent has nothing to lose. */
static void note_read(model_state *state, const char *path) {
  free(state->unread_path);
  bool unread = state->io->why.code && path && is_root(state->io) && path_exists(path);
  state->unread_path = unread ? path_absolute(path) : NULL;
}

int cairn_write(cairn_state *state, const char *path) {
  if (!state) return CAIRN_ERR_USAGE;
  cairn_io *io = state->of->io;
  TRY(call_begin(io, "cairn_write of state %d (\"%s\") to \"%s\"", state->of->number,
                 state->of->schema.name, path ? path : ""));
  require_sound(state->of, false);
  require_not_unread(state->of, path);
  write_named(image_to_write(state->of, io->scheduler.has_clock ? &io->scheduler.clock : NULL),
              path);
  if (io->group.open) io->commit.stall += seconds_now() - io->call_began;
  return call_end(io);
}

int cairn_read(cairn_state *state, const char *path) {
  if (!state) return CAIRN_ERR_USAGE;
  TRY(call_begin(state->of->io, "cairn_read of state %d (\"%s\") from \"%s\"", state->of->number,
                 state->of->schema.name, path ? path : ""));
  mapl_read(state->of, path, UNCUT,
            state->of->io->scheduler.has_clock ? &state->of->io->scheduler.clock : NULL, "");
  note_read(state->of, path);
  return call_end(state->of->io);
}

/* Failing for an earlier call's sake, these still open or close the group, since the model will go
 * on as if they had. */
int cairn_begin_group(cairn_io *io) {
  TRY(call_begin(io, "cairn_begin_group"));
  require_no_group(io);
  call_agree(io, NULL);
  io->group.open |= !io->vote.calls_differed;
  return call_end(io);
}

int cairn_end_group(cairn_io *io) {
  TRY(call_begin(io, "cairn_end_group"));
  if (!io->group.open && !io->why.code)
    failure_set(&io->why, CAIRN_ERR_USAGE, "cairn_end_group: call cairn_begin_group first");
  call_agree(io, NULL);
  if (!io->vote.calls_differed) write_commit(io);
  return call_end(io);
}

int cairn_check_path(cairn_io *io, const char *path) {
  TRY(call_begin(io, "cairn_check_path of \"%s\"", path ? path : ""));
  require_path(io, path);
  blob order = {0};
  put_path(&order, path);
  call_query(io, CHECK_PATH, &order, NULL);
  return call_end(io);
}
