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

/* A day that the month lacks counts as the month's last second, so that time never runs back. */
static cairn_clock within_month(cairn_clock date, int month_days) {
  if (date.day <= month_days) return date;
  return (cairn_clock){date.step, date.year, date.month, month_days, 23, 59, 59};
}

static moment moment_of(calendar kind, const cairn_clock *given) {
  if (!given->month) return (moment){.step = given->step};
  int month_days = calendar_month_days(kind, given->year, given->month);
  cairn_clock clock = within_month(*given, month_days);
  return (moment){.dated = true,
                  .step = clock.step,
                  .seconds = calendar_seconds(kind, &clock),
                  .months = clock_months(&clock),
                  .second_of_month = second_of_month(clock.day, &clock),
                  .month_days = month_days};
}

/* Where `before` has no step or no date, that is taken to be one step, or one second, before now.
 */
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

/* An interval's length in steps or seconds. A month is taken at its mean. */
static int64_t length_of(const interval *every) {
  const int64_t mean_month = 2629746;
  return every->unit == IN_MONTHS ? every->count * mean_month : every->count;
}

/* Where the clock would have been one stride before now. */
static moment stride_before(calendar kind, const interval *every, int64_t stride,
                            const cairn_clock *now) {
  cairn_clock clock = *now;
  if (every->unit == IN_STEPS)
    clock.step -= stride;
  else
    clock = calendar_add(kind, now, 0, -stride);
  return moment_of(kind, &clock);
}

typedef struct {
  calendar kind;
  const cairn_clock *now;
  moment from, to;
} clock_move;

/* A clock that has gone back over a mark will pass it again later, unless it has landed on it. A
 * clock that loops between two marks never passes one. So the time that it covers is added up, and
 * it is due on the lap that comes nearest to a whole interval. The jump back counts as one stride
 * too, as from 31 December to 1 January. */
static bool is_due_going_back(const clock_move *move, const interval *every, clock_history *history,
                              int64_t distance) {
  int64_t stride = MAX(history->stride, 1), mark = last_mark(move->kind, every, &move->to);
  if (mark < last_mark(move->kind, every, &move->from)) {
    moment earlier = stride_before(move->kind, every, stride, move->now);
    return mark > last_mark(move->kind, every, &earlier);
  }
  if (!every->count || (every->origin.month && mark < 0)) return false;
  int64_t lap = distance + stride;
  history->repeated += lap;
  return history->repeated + lap / 2 >= length_of(every);
}

static bool has_marks(const clock_move *move, const interval *every) {
  return every->unit != IN_WALL_SECONDS && (move->to.dated || !interval_needs_date(every));
}

static bool passes_mark(const clock_move *move, const interval *every) {
  return has_marks(move, every) &&
         last_mark(move->kind, every, &move->to) > last_mark(move->kind, every, &move->from);
}

static bool advance(const clock_move *move, const interval *every, clock_history *history) {
  if (!has_marks(move, every)) return false;
  int64_t forward = every->unit == IN_STEPS ? move->to.step - move->from.step
                                            : move->to.seconds - move->from.seconds;
  bool due =
      forward < 0 ? is_due_going_back(move, every, history, -forward) : passes_mark(move, every);
  if (forward > 0) history->stride = forward;
  if (due) history->repeated = 0;
  return due;
}

static clock_move move_of(calendar kind, const cairn_clock *before, const cairn_clock *now) {
  return (clock_move){kind, now, moment_before(kind, before, now), moment_of(kind, now)};
}

bool interval_advance(calendar kind, const interval *every, clock_history *history,
                      const cairn_clock *before, const cairn_clock *now) {
  clock_move move = move_of(kind, before, now);
  return advance(&move, every, history);
}

bool schedule_advance(const schedule *marks, clock_history *histories, const cairn_clock *before,
                      const cairn_clock *now) {
  if (!marks->count) return false;
  clock_move move = move_of(marks->calendar, before, now);
  bool due = false;
  for (int i = 0; i < marks->count; i++) due |= advance(&move, &marks->intervals[i], &histories[i]);
  return due;
}

void history_assume_repeated(const interval *every, clock_history *history) {
  history->repeated = length_of(every);
}

bool interval_due(calendar kind, const interval *every, const cairn_clock *before,
                  const cairn_clock *now) {
  clock_move move = move_of(kind, before, now);
  return passes_mark(&move, every);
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
