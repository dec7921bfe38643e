/* The calls that a model makes once a step. They act on what the scheduler decides. */
#include "client/checkpoint.h"
#include "client/instance.h"
#include "common/system.h"

#include <unistd.h>

enum { STOP_REASONS = CAIRN_DUE_SIGNAL | CAIRN_DUE_STOP_FILE | CAIRN_DUE_WALLTIME };

/* What went wrong becomes the outcome of an ordinary collective call. */
static int report_failure(cairn_io *io) {
  TRY(call_begin(io, "cairn_step"));
  call_agree(io, NULL);
  if (io->scheduler.decided) failure_keep_first(&io->scheduler.refusal, &io->errors.call);
  return call_end(io);
}

int cairn_due(cairn_io *io, const cairn_clock *now, unsigned *reasons) {
  *reasons = 0;
  TRY(require_model_rank(io));
  progress_lock(io);
  scheduler_decide(io, now);
  progress_unlock(io);
  *reasons = io->scheduler.reasons;
  /* An earlier checkpoint's failure may end the run, so it waits for the one that is due. */
  return io->errors.call.code || (io->errors.background.code && !*reasons) ? report_failure(io)
                                                                           : CAIRN_OK;
}

static const char *cause_of_stop(unsigned reasons) {
  if (reasons & CAIRN_DUE_SIGNAL) return "a signal has come";
  return reasons & CAIRN_DUE_STOP_FILE ? "the stop file is there" : "the wall-time limit is near";
}

static void begin_stopping(cairn_io *io, const cairn_clock *now, unsigned reasons) {
  io->scheduler.stopping = true;
  if (!is_root(io)) return;
  if (io->settings->log) say("stopping at %s: %s", clock_format(now).text, cause_of_stop(reasons));
  if ((reasons & CAIRN_DUE_STOP_FILE) && unlink(io->settings->stop_file))
    say("warning: cannot remove %s, which will stop the next job too", io->settings->stop_file);
}

/* After a failed call the state may not be what the model means, so that error refuses the
 * checkpoint. The failure of an earlier checkpoint does not. */
static int act(cairn_io *io, const cairn_clock *now, unsigned reasons) {
  scheduler *self = &io->scheduler;
  TRY(call_begin(io, "cairn_step, with a checkpoint of %s at %s", states_format(io).text,
                 clock_format(now).text));
  if ((reasons & STOP_REASONS) && !self->stopping) begin_stopping(io, now, reasons);
  failure_keep_first(&io->errors.call, &self->refusal);
  if (self->off_calendar) scheduler_check_calendar(io, now, &io->errors.calendar);
  /* Ranks that made different calls would not all know that it is still due. */
  if (checkpoint_write(io, now, false) && !io->allreduce.calls_differed) self->owed = reasons;
  /* Only the model's own time counts as the length of a round. */
  io->scheduler.round_began += seconds_now() - io->call.began;
  return call_end(io);
}

int cairn_step(cairn_io *io, const cairn_clock *now, bool *stop) {
  *stop = false;
  TRY(require_model_rank(io));
  scheduler *self = &io->scheduler;
  progress_lock(io);
  scheduler_decide(io, now);
  progress_unlock(io);
  self->decided = false;
  if (self->off_calendar && !self->reasons && !io->errors.call.code)
    scheduler_check_calendar(io, now, &io->errors.call);
  int code = CAIRN_OK;
  if (self->reasons)
    code = act(io, now, self->reasons);
  else if (io->errors.call.code || io->errors.background.code)
    code = report_failure(io);
  *stop = self->stopping;
  progress_lock(io);
  if (now) scheduler_end_step(io, now);
  progress_unlock(io);
  return code;
}

int cairn_poll(cairn_io *io) {
  TRY(require_model_rank(io));
  progress_lock(io);
  progress_poll(io);
  progress_unlock(io);
  return CAIRN_OK;
}
