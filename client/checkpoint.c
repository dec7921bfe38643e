#include "client/checkpoint.h"

#include "client/describe.h"
#include "client/instance.h"
#include "common/calendar.h"

#include <stdio.h>

states_text states_format(const cairn_io *io) {
  states_text out = {"no state"};
  if (io && io->state_count)
    snprintf(out.text, sizeof out.text, "%d state%s \"%s\"", io->state_count,
             io->state_count > 1 ? "s, up to" : ",", io->states[io->state_count - 1]->schema.name);
  return out;
}

static void require_states(cairn_io *io) {
  if (!io->state_count && !io->errors.call.code)
    failure_set(&io->errors.call, CAIRN_ERR_USAGE, "%s: add a state first", io->call.name);
}

int cairn_prepare(cairn_io *io) {
  TRY(call_begin(io, "cairn_prepare of %s", states_format(io).text));
  io->adapter.destination->prepare(io);
  return call_end(io);
}

int checkpoint_write(cairn_io *io, const cairn_clock *now, bool by_model) {
  require_clock(io, now);
  require_no_group(io);
  require_states(io);
  for (int s = 0; s < io->state_count; s++) require_sound(io->states[s], true);
  report_stray_settings(io);
  return io->adapter.destination->checkpoint(io, now, by_model);
}

int cairn_checkpoint(cairn_io *io, const cairn_clock *now) {
  TRY(call_begin(io, "cairn_checkpoint of %s at %s", states_format(io).text,
                 clock_format(now).text));
  checkpoint_write(io, now, true);
  return call_end(io);
}

int cairn_restore(cairn_io *io, cairn_clock *when, bool *found) {
  *found = false;
  TRY(call_begin(io, "cairn_restore of %s", states_format(io).text));
  require_states(io);
  int code = io->adapter.destination->restore(io, when, found);
  for (int s = 0; s < io->state_count; s++) io->states[s]->restore_failed = code;
  return call_end(io);
}
