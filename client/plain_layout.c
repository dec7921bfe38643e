#include "client/plain_layout.h"

#include "client/instance.h"
#include "client/read.h"

static model_state *as_one_file(model_state *state, const cairn_clock *now) {
  (void)now;
  return state;
}

static int read_file(model_state *state, const char *path, const cairn_clock *now) {
  (void)now;
  cairn_io *io = state->io;
  require_path(io, path);
  if (!read_map_named(io, &(named_read){.state = state, .path = path}, 1, "") &&
      read_values(io, &state, 1))
    state->read_failed = true;
  read_conclude(state);
  return io->errors.call.code;
}

const state_layout PLAIN_LAYOUT = {.as_one_file = as_one_file, .read = read_file};
