/* When checkpoints fall. Marks depend on the clock alone, never on where a job began. */
#ifndef COMMON_SCHEDULE_H
#define COMMON_SCHEDULE_H

#include "common/failure.h"

typedef enum { CALENDAR_GREGORIAN, CALENDAR_NOLEAP, CALENDAR_360_DAY } calendar;

typedef enum { IN_STEPS, IN_SECONDS, IN_MONTHS, IN_WALL_SECONDS } interval_unit;

/* Marks at origin + k * count. With an origin (month not 0), k starts at 0, and a count of 0 is the
 * origin alone: a listed date. Without one, marks count from step 0, or from the start of the
 * calendar. */
typedef struct {
  interval_unit unit;
  int64_t count;
  cairn_clock origin;
} interval;

enum { SCHEDULE_LIMIT = 1024 };

typedef struct {
  calendar calendar;
  int count;
  interval intervals[SCHEDULE_LIMIT];
} schedule;

/* Refuses a negative step, and a date that the calendar lacks. A clock without a date passes unless
 * needs_date. */
int clock_check(calendar kind, const cairn_clock *now, bool needs_date, failure *why);

/* Refuses an origin that the calendar lacks, and a full schedule. */
int schedule_add(schedule *marks, const interval *every, failure *why);

bool interval_needs_date(const interval *every);
bool schedule_needs_date(const schedule *marks);

/* What an interval remembers of the clock, in steps or in seconds, for when that goes back. */
typedef struct {
  int64_t stride;   /* the last move forward */
  int64_t repeated; /* how far it has gone back since the interval was last due */
} clock_history;

/* Call these once for each move of the clock. Going forward, they tell whether a mark lies after
 * `before` and not after `now`; with before NULL, whether now is a mark. A clock that loops is due
 * about as often as one that ran on. Wall time has no marks. A schedule has a history for each of
 * its intervals, and all start zeroed. */
bool interval_advance(calendar kind, const interval *every, clock_history *history,
                      const cairn_clock *before, const cairn_clock *now);
bool schedule_advance(const schedule *marks, clock_history *histories, const cairn_clock *before,
                      const cairn_clock *now);

/* Whether a mark lies between the two, with no regard to loops. */
bool interval_due(calendar kind, const interval *every, const cairn_clock *before,
                  const cairn_clock *now);

/* For a job that carries on from another: the interval is due the first time that the clock goes
 * back, unless it has been due before. */
void history_assume_repeated(const interval *every, clock_history *history);

/* The shortest interval of wall time, in seconds, or 0. */
double schedule_wall_seconds(const schedule *marks);

#endif
