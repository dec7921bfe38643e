/* Each interval numbers its marks. One is due when the number of the last mark passed has grown,
 * which costs the same however far the clock has moved. */
#include "common/schedule.h"

#include "common/calendar.h"
#include "common/memory.h"

/* A clock, with what every interval needs of it worked out once. */
typedef struct {
  bool dated;
  int64_t step, seconds;
  int64_t months, second_of_month;
  int month_days;
} moment;

static int64_t second_of_month(int day, const cairn_clock *time) {
  return (int64_t)(day - 1) * DAY_SECONDS + clock_second_of_day(time);
}

static moment moment_of(calendar kind, const cairn_clock *clock) {
  if (!clock->month) return (moment){.step = clock->step};
  return (moment){.dated = true,
                  .step = clock->step,
                  .seconds = calendar_seconds(kind, clock),
                  .months = clock_months(clock),
                  .second_of_month = second_of_month(clock->day, clock),
                  .month_days = calendar_month_days(kind, clock->year, clock->month)};
}

/* What `before` does not say is taken to be one step, or one second, before now. */
static moment moment_before(calendar kind, const cairn_clock *before, const cairn_clock *now) {
  cairn_clock clock = before ? *before : (cairn_clock){0};
  if (!clock.month && now->month) clock = calendar_add(kind, now, 0, -1);
  clock.step = before ? before->step : now->step - 1;
  return moment_of(kind, &clock);
}

/* Whole months from the origin, rounded down. An origin on the 31st falls on the last day of a
 * shorter month. */
static int64_t months_since(const cairn_clock *origin, const moment *at) {
  int64_t mark = second_of_month(MIN(origin->day, at->month_days), origin);
  return at->months - clock_months(origin) - (at->second_of_month < mark);
}

/* The k of the last mark at or before a moment; -1 before an origin. */
static int64_t last_mark(calendar kind, const interval *every, const moment *at) {
  static const cairn_clock start = {.month = 1, .day = 1};
  const cairn_clock *origin = every->origin.month ? &every->origin : &start;
  if (every->count == 0 && origin == &start) return -1;
  int64_t elapsed;
  if (every->unit == IN_STEPS)
    elapsed = at->step - origin->step;
  else if (every->unit == IN_MONTHS || every->count == 0) /* a listed date needs only the sign */
    elapsed = months_since(origin, at);
  else
    elapsed = at->seconds - calendar_seconds(kind, origin);
  if (elapsed < 0 && origin != &start) return -1;
  return every->count ? divide_down(elapsed, every->count) : 0;
}

static bool any_due(calendar kind, const interval *intervals, int count, const cairn_clock *before,
                    const cairn_clock *now) {
  if (count == 0) return false;
  moment from = moment_before(kind, before, now), to = moment_of(kind, now);
  for (const interval *every = intervals; every < intervals + count; every++) {
    if (every->unit == IN_WALL_SECONDS || (!to.dated && interval_needs_date(every))) continue;
    if (last_mark(kind, every, &to) > last_mark(kind, every, &from)) return true;
  }
  return false;
}

bool interval_due(calendar kind, const interval *every, const cairn_clock *before,
                  const cairn_clock *now) {
  return any_due(kind, every, 1, before, now);
}

bool schedule_due(const schedule *marks, const cairn_clock *before, const cairn_clock *now) {
  return any_due(marks->calendar, marks->intervals, marks->count, before, now);
}

bool interval_needs_date(const interval *every) {
  return (every->unit == IN_SECONDS || every->unit == IN_MONTHS) &&
         (every->count || every->origin.month);
}

bool schedule_needs_date(const schedule *marks) {
  for (int i = 0; i < marks->count; i++)
    if (interval_needs_date(&marks->intervals[i])) return true;
  return false;
}

double schedule_wall_seconds(const schedule *marks) {
  int64_t shortest = 0;
  for (const interval *every = marks->intervals; every < marks->intervals + marks->count; every++)
    if (every->unit == IN_WALL_SECONDS && (!shortest || every->count < shortest))
      shortest = every->count;
  return (double)shortest;
}

int schedule_add(schedule *marks, const interval *every, failure *why) {
  if (every->origin.month) TRY(clock_check(marks->calendar, &every->origin, true, why));
  if (marks->count == SCHEDULE_LIMIT)
    return FAIL(why, CAIRN_ERR_SETTING,
                "a schedule holds at most %d intervals and dates; use an interval for regular ones",
                SCHEDULE_LIMIT);
  marks->intervals[marks->count++] = *every;
  return CAIRN_OK;
}
