/* Decides when to checkpoint, and when to stop. step.c acts on it.
 *
 * Marks of model time need no messages, since every rank has the clock. Signals, the stop file and
 * wall time are known to one rank or a few. So they go into an allreduce that starts on one step
 * and is read an agreed number of steps later, by which time it has nearly always finished. A round
 * runs from one such allreduce to the next. */
#ifndef CLIENT_SCHEDULER_H
#define CLIENT_SCHEDULER_H

#include "client/cairn.h"
#include "comm/allreduce.h"
#include "common/calendar.h"
#include "common/schedule.h"

typedef struct {
  bool has_clock, has_saved;
  cairn_clock clock, saved; /* of the last step, and of the last checkpoint or restore */
  bool decided;             /* by cairn_due, for the next cairn_step */
  cairn_clock decided_at;
  unsigned reasons;
  bool stopping;
  unsigned owed;     /* the reasons for a checkpoint that was refused */
  failure refusal;   /* what cairn_due has reported, and so refuses this step's checkpoint */
  bool off_calendar; /* the last step's date was one that the calendar lacks */
  clock_history histories[SCHEDULE_LIMIT], keep_history;
  bool followed;    /* those have taken in the move to decided_at */
  bool keep_is_due; /* one of keep_every's marks has passed since the last checkpoint */

  contribution round;
  bool round_is_open;                  /* its result has not been taken */
  unsigned agreed;                     /* reasons from the rounds so far, not yet acted on */
  bool wall_is_due;                    /* likewise */
  int lag, steps_left, steps_in_round; /* the lag is how many steps a round is given */
  unsigned signals_seen;

  /* The root's. */
  bool timing; /* a round has begun */
  double round_began, longest_round, longest_durable;
  int64_t largest_timed;
  double deadline, margin, saved_at, next_stop_file_check;
} scheduler;

void scheduler_start(cairn_io *io);

/* The model's time as Cairn last saw it, or NULL. */
static inline const cairn_clock *scheduler_clock(const scheduler *self) {
  return self->has_clock ? &self->clock : NULL;
}

/* With the progress lock held, these begin and end a step. The first leaves `reasons`, or an error
 * that all ranks share in io->errors.call. */
void scheduler_decide(cairn_io *io, const cairn_clock *now);
void scheduler_end_step(cairn_io *io, const cairn_clock *now);

/* Fails the call if the clock is wrong. If only the calendar lacks its date, that error waits. */
void require_clock(cairn_io *io, const cairn_clock *now);
/* Fails if the schedule needs a date, and the calendar lacks this one. */
int scheduler_check_calendar(const cairn_io *io, const cairn_clock *now, failure *why);

/* ---- For a destination, within a collective call ---- */

/* Whether keep_every keeps a checkpoint of this moment. Call it once, before scheduler_note_saved.
 */
bool scheduler_is_permanent(cairn_io *io, const cairn_clock *now);
/* After a checkpoint or a restore. */
void scheduler_note_saved(cairn_io *io, const cairn_clock *now);
/* The same for the start of a run, at which a checkpoint may be due at once. */
void scheduler_begin_run(cairn_io *io, const cairn_clock *start, bool due);
/* The clock of the last checkpoint or restore, else of the first step, else `now`. */
cairn_clock scheduler_last_saved(const scheduler *self, const cairn_clock *now);

#endif
