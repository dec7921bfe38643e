#include "client/scheduler.h"

#include "client/instance.h"
#include "client/signals.h"
#include "common/system.h"
#include "store/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIGNALLED, STOP_FILE, OUT_OF_TIME, WALL_INTERVAL, NEXT_LAG };
enum { LONGEST_LAG = 64 };

/* Where no setting counts model time, the calendar is the model's own business. */
static bool needs_date(const settings *chosen, bool stepping) {
  return (stepping && schedule_needs_date(&chosen->schedule)) ||
         (chosen->keep_every.count && interval_needs_date(&chosen->keep_every));
}

/* Refuses a clock that is wrong in any calendar. */
static int check_clock(const settings *chosen, const cairn_clock *now, bool stepping,
                       failure *why) {
  if (!now) return FAIL(why, CAIRN_ERR_USAGE, "the clock is NULL; give the model's");
  return clock_check(calendar_that_fits(chosen->schedule.calendar, now), now,
                     needs_date(chosen, stepping), why);
}

static int check_calendar(const settings *chosen, const cairn_clock *now, bool stepping,
                          failure *why) {
  if (!needs_date(chosen, stepping)) return CAIRN_OK;
  return clock_check(chosen->schedule.calendar, now, true, why);
}

int scheduler_check_calendar(const cairn_io *io, const cairn_clock *now, failure *why) {
  return check_calendar(io->settings, now, true, why);
}

/* A model that has asked cairn_due follows the schedule, whichever call then writes. */
void require_clock(cairn_io *io, const cairn_clock *now) {
  failure why;
  if (check_clock(io->settings, now, false, &why))
    failure_keep_first(&io->errors.call, &why);
  else if (now->month)
    check_calendar(io->settings, now, io->scheduler.decided, &io->errors.calendar);
}

/* It is left over from another job, as in a shell that outlived its allocation. */
static void forget_past_job_end(cairn_io *io) {
  double ago = seconds_on(CLOCK_REALTIME) - io->settings->job_end;
  if (io->settings->job_end <= 0 || ago < 0) return;
  if (is_root(io))
    say("warning: SLURM_JOB_END_TIME passed %.0f s ago, so it is ignored; to stop before a limit, "
        "set walltime",
        ago);
  io->settings->job_end = 0;
}

void scheduler_start(cairn_io *io) {
  const settings *chosen = io->settings;
  scheduler *self = &io->scheduler;
  double now = self->saved_at = seconds_now();
  self->lag = 1;
  forget_past_job_end(io);
  if (chosen->walltime > 0) self->deadline = now - process_age() + chosen->walltime;
  double job_end = now - seconds_on(CLOCK_REALTIME) + chosen->job_end;
  if (chosen->job_end > 0 && (chosen->walltime <= 0 || job_end < self->deadline))
    self->deadline = job_end;
  self->margin = MIN(MAX(0.02 * (self->deadline - now), 1), 120);
}

static void advance_keep_every(cairn_io *io, const cairn_clock *now) {
  const settings *chosen = io->settings;
  scheduler *self = &io->scheduler;
  if (chosen->keep_every.count)
    self->keep_is_due |= interval_advance(chosen->schedule.calendar, &chosen->keep_every,
                                          &self->keep_history, scheduler_clock(self), now);
}

/* A model that calls Cairn once in each lap of a loop shows only the same date at a later step. */
static bool is_same_date_again(const cairn_io *io, const cairn_clock *now) {
  cairn_clock then = io->scheduler.clock;
  bool much_later = io->scheduler.has_clock && now->step > then.step + 1;
  then.step = now->step;
  return much_later && needs_date(io->settings, false) && clocks_equal(&then, now);
}

bool scheduler_is_permanent(cairn_io *io, const cairn_clock *now) {
  scheduler *self = &io->scheduler;
  if (self->followed && clocks_equal(now, &self->decided_at)) return self->keep_is_due;
  advance_keep_every(io, now);
  return self->keep_is_due || is_same_date_again(io, now);
}

/* Any collective call may have finished the round's allreduce, so this comes before its result is
 * used. */
static void take_round(cairn_io *io) {
  scheduler *self = &io->scheduler;
  if (!self->round_is_open || io->allreduce.phase != NOT_REDUCING) return;
  self->round_is_open = false;
  if (self->round.why.code) return;
  const double *maxima = self->round.maxima;
  self->agreed |= (maxima[SIGNALLED] > 0 ? CAIRN_DUE_SIGNAL : 0) |
                  (maxima[STOP_FILE] > 0 ? CAIRN_DUE_STOP_FILE : 0) |
                  (maxima[OUT_OF_TIME] > 0 ? CAIRN_DUE_WALLTIME : 0);
  self->wall_is_due |= maxima[WALL_INTERVAL] > 0;
  self->lag = (int)maxima[NEXT_LAG];
}

void scheduler_note_saved(cairn_io *io, const cairn_clock *now) {
  scheduler *self = &io->scheduler;
  take_round(io);
  /* A set does not say how many laps came before it, and one set too many is the lesser harm. */
  if (!self->has_clock && !self->followed)
    history_assume_repeated(&io->settings->keep_every, &self->keep_history);
  self->owed = 0;
  self->keep_is_due = self->followed = false;
  self->has_saved = self->has_clock = true;
  self->saved = self->clock = *now;
  self->saved_at = seconds_now();
  self->wall_is_due = false;
}

/* A mark at the start itself counts as passed only if the clock comes from just before it. */
void scheduler_begin_run(cairn_io *io, const cairn_clock *start, bool due) {
  scheduler *self = &io->scheduler;
  scheduler_note_saved(io, start);
  if (due) self->clock = calendar_add(io->settings->schedule.calendar, start, 0, -1);
  self->clock.step = start->step;
}

cairn_clock scheduler_last_saved(const scheduler *self, const cairn_clock *now) {
  return self->has_saved ? self->saved : *now;
}

/* Until one of about the whole size has been timed, a guess at a slow disk. */
static double checkpoint_seconds(cairn_io *io) {
  const double bytes_a_second = 200e6;
  const cairn_cost *last = &io->leader.stats.last;
  scheduler *self = &io->scheduler;
  self->longest_durable = MAX(self->longest_durable, last->durable);
  self->largest_timed = MAX(self->largest_timed, last->bytes);
  int64_t bytes = 0;
  for (int n = 0; n < io->state_count; n++) bytes += schema_bytes(&io->states[n]->schema);
  if (self->largest_timed >= bytes - bytes / 4) return self->longest_durable;
  return MAX(self->longest_durable, (double)bytes / bytes_a_second);
}

/* If this round says go on, the next is acted on two rounds from now. By then one checkpoint may
 * still be under way, and the model may write one more of its own after the last. */
static bool is_out_of_time(cairn_io *io, double now) {
  const scheduler *self = &io->scheduler;
  if (io->settings->walltime <= 0 && io->settings->job_end <= 0) return false;
  double checkpoints = (2 + (io->leader.unanswered > 0)) * checkpoint_seconds(io);
  return now + 2 * self->longest_round + checkpoints + self->margin >= self->deadline;
}

/* A parallel filesystem takes milliseconds to say that a file is not there. */
static bool sees_stop_file(cairn_io *io, double now) {
  if (!*io->settings->stop_file || now < io->scheduler.next_stop_file_check) return false;
  io->scheduler.next_stop_file_check = now + 1;
  char *directory = path_parent(io->settings->stop_file);
  directory_refresh(directory); /* it is often made on another node */
  free(directory);
  return access(io->settings->stop_file, F_OK) == 0;
}

/* An allreduce takes a step for each hop up and down the tree, and fewer steps than that mean
 * waiting for other ranks. If steps are long, a prompt stop matters more than all but one hop each
 * way.
 */
static int next_lag(const cairn_io *io, double step_seconds) {
  const double usual_round = 0.25, longest_round = 10;
  int hops = 0;
  for (int index = io->net.compute.count - 1; index; index = (index - 1) / TREE_RADIX) hops += 2;
  double lag = MAX(usual_round / step_seconds, MIN(hops, longest_round / step_seconds));
  return (int)MAX(MIN(lag, MIN(2 * io->scheduler.lag, LONGEST_LAG)), hops ? 2 : 1);
}

static void add_roots_part(cairn_io *io, double *maxima) {
  scheduler *self = &io->scheduler;
  double now = seconds_now(), wall = schedule_wall_seconds(&io->settings->schedule);
  maxima[NEXT_LAG] = 1;
  if (self->timing) {
    double step = MAX((now - self->round_began) / MAX(self->steps_in_round, 1), 1e-9);
    maxima[NEXT_LAG] = next_lag(io, step);
    self->longest_round =
        MAX(self->longest_round, step * MAX(maxima[NEXT_LAG], self->steps_in_round));
  }
  self->timing = true;
  self->round_began = now;
  progress_once(io);
  if (io->leader.signalled) maxima[SIGNALLED] = 1;
  maxima[STOP_FILE] = sees_stop_file(io, now);
  maxima[OUT_OF_TIME] = is_out_of_time(io, now);
  maxima[WALL_INTERVAL] = wall > 0 && now - self->saved_at >= wall;
}

static void open_round(cairn_io *io, const cairn_clock *now) {
  scheduler *self = &io->scheduler;
  take_round(io);
  self->round = (contribution){0};
  self->round_is_open = true;
  errors_take_local(&io->errors, &self->round.why);
  self->round.maxima[SIGNALLED] = signals_caught(io->settings->signals) != self->signals_seen;
  if (is_root(io)) add_roots_part(io, self->round.maxima);
  char call[sizeof(clock_text) + 32];
  snprintf(call, sizeof call, "cairn_step at %s", clock_format(now).text);
  call_start_in_background(io, call, &self->round);
  self->steps_left = self->lag;
  self->steps_in_round = 0;
}

void scheduler_end_step(cairn_io *io, const cairn_clock *now) {
  scheduler *self = &io->scheduler;
  if (!self->has_saved) { /* keep_every counts from where the run began */
    self->saved = *now;
    self->keep_is_due = false;
  }
  self->has_clock = self->has_saved = true;
  self->clock = *now;
  if (io->allreduce.phase == NOT_REDUCING) open_round(io, now);
}

/* Whether the clock's move calls for a checkpoint. The first date that the calendar lacks does, so
 * that its error costs the run nothing. */
static bool follow_clock(cairn_io *io, const cairn_clock *now, bool off_calendar) {
  scheduler *self = &io->scheduler;
  bool left_calendar = off_calendar && !self->off_calendar;
  self->off_calendar = off_calendar;
  self->followed = true;
  advance_keep_every(io, now);
  return schedule_advance(&io->settings->schedule, self->histories, scheduler_clock(self), now) ||
         left_calendar;
}

void scheduler_decide(cairn_io *io, const cairn_clock *now) {
  scheduler *self = &io->scheduler;
  if (self->decided && now && clocks_equal(now, &self->decided_at)) return;
  /* A model may ask cairn_due every step, and call cairn_step only when something is. */
  bool skipped = self->decided && (self->reasons & CAIRN_DUE_SCHEDULE);
  if (self->decided) scheduler_end_step(io, &self->decided_at);
  self->decided = true;
  if (now) self->decided_at = *now;
  self->steps_in_round++;
  if (io->allreduce.phase != REDUCED) progress_once(io);
  progress_poll(io);
  if (--self->steps_left <= 0) call_settle(io);
  take_round(io);
  self->reasons = (self->stopping ? 0 : self->agreed) | self->owed;
  self->refusal.code = CAIRN_OK;
  failure why;
  bool dated = needs_date(io->settings, true);
  bool fits = now && !clock_check(io->settings->schedule.calendar, now, dated, &why);
  if (!fits && check_clock(io->settings, now, true, &why)) {
    failure_keep_first(&io->errors.call, &why);
    self->off_calendar = false;
    return;
  }
  if (follow_clock(io, now, dated && !fits) || skipped || self->wall_is_due)
    self->reasons |= CAIRN_DUE_SCHEDULE;
}
