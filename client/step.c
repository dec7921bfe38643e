/* The calls that a model makes once a step. They act on what pacing.c decides. */
#include "client/client.h"
#include "common/system.h"

#include <unistd.h>

enum { STOP_REASONS = CAIRN_DUE_SIGNAL | CAIRN_DUE_STOP_FILE | CAIRN_DUE_WALLTIME };

/* What went wrong becomes the outcome of an ordinary collective call. */
static int report_failure(cairn_io *io) {
  TRY(call_begin(io, "cairn_step"));
  call_agree(io, NULL);
  return call_end(io);
}

int cairn_due(cairn_io *io, const cairn_clock *now, unsigned *reasons) {
  *reasons = 0;
  TRY(client_usable(io));
  client_lock(io);
  pacing_decide(io, now);
  client_unlock(io);
  *reasons = io->pacing.reasons;
  return io->why.code || io->news.code ? report_failure(io) : CAIRN_OK;
}

static const char *cause_of_stop(unsigned reasons) {
  if (reasons & CAIRN_DUE_SIGNAL) return "a signal has come";
  return reasons & CAIRN_DUE_STOP_FILE ? "the stop file is there" : "the wall-time limit is near";
}

/* An earlier call's error must not cost the run this checkpoint, which may be its last. The first
 * try's vote makes that error everyone's, so a checkpoint without one pays for no vote of its own.
 */
static void checkpoint_despite_error(cairn_io *io, const cairn_clock *now, unsigned reasons) {
  if (!checkpoint_write(io, now, reasons) || io->vote.calls_differed) return;
  failure earlier = io->why;
  io->why.code = CAIRN_OK;
  checkpoint_write(io, now, reasons);
  io->why = earlier;
}

static int act(cairn_io *io, const cairn_clock *now, unsigned reasons) {
  TRY(call_begin(io, "cairn_step, with a checkpoint of %s at %s", states_format(io).text,
                 clock_format(now).text));
  if (is_root(io) && (reasons & STOP_REASONS) && io->settings.log)
    say("stopping at %s: %s", clock_format(now).text, cause_of_stop(reasons));
  if (is_root(io) && (reasons & CAIRN_DUE_STOP_FILE) && unlink(io->settings.stop_file))
    say("warning: cannot remove %s, which will stop the next job too", io->settings.stop_file);
  io->pacing.stopping |= (reasons & STOP_REASONS) != 0;
  checkpoint_despite_error(io, now, reasons);
  /* Only the model's own time counts as the length of a round. */
  io->pacing.round_began += seconds_now() - io->call_began;
  return call_end(io);
}

int cairn_step(cairn_io *io, const cairn_clock *now, bool *stop) {
  *stop = false;
  TRY(client_usable(io));
  pacing *self = &io->pacing;
  client_lock(io);
  pacing_decide(io, now);
  client_unlock(io);
  self->decided = false;
  int code = CAIRN_OK;
  if (self->reasons)
    code = act(io, now, self->reasons);
  else if (io->why.code || io->news.code)
    code = report_failure(io);
  *stop = self->stopping;
  client_lock(io);
  if (now) pacing_end_step(io, now);
  client_unlock(io);
  return code;
}
