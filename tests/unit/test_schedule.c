#include "common/calendar.h"
#include "common/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static bool same_date(const cairn_clock *a, const cairn_clock *b) {
  return a->year == b->year && a->month == b->month && a->day == b->day && a->hour == b->hour &&
         a->minute == b->minute && a->second == b->second;
}

/* From cftime 1.6.2, with has_year_zero: the seconds since 0000-01-01, and the date 1,000,000,007
 * seconds later. */
static void dates_agree_with_cftime(void **state) {
  (void)state;
  static const struct {
    calendar kind;
    cairn_clock date;
    int64_t seconds;
    cairn_clock later;
  } cases[] = {
      {CALENDAR_GREGORIAN, {0, 0, 3, 1, 0, 0, 0}, 5184000, {0, 31, 11, 8, 1, 46, 47}},
      {CALENDAR_GREGORIAN, {0, 1891, 3, 1, 0, 0, 0}, 59679331200, {0, 1922, 11, 8, 1, 46, 47}},
      {CALENDAR_GREGORIAN, {0, 1900, 2, 28, 12, 0, 0}, 59963284800, {0, 1931, 11, 7, 13, 46, 47}},
      {CALENDAR_GREGORIAN, {0, 2000, 2, 28, 23, 59, 59}, 63119001599, {0, 2031, 11, 7, 1, 46, 46}},
      {CALENDAR_GREGORIAN, {0, 2019, 7, 1, 6, 30, 15}, 63729181815, {0, 2051, 3, 9, 8, 17, 2}},
      {CALENDAR_GREGORIAN, {0, 12345, 12, 30, 1, 2, 3}, 389601968523, {0, 12377, 9, 7, 2, 48, 50}},
      {CALENDAR_NOLEAP, {0, 0, 3, 1, 0, 0, 0}, 5097600, {0, 31, 11, 15, 1, 46, 47}},
      {CALENDAR_NOLEAP, {0, 1891, 3, 1, 0, 0, 0}, 59639673600, {0, 1922, 11, 15, 1, 46, 47}},
      {CALENDAR_NOLEAP, {0, 1900, 2, 28, 12, 0, 0}, 59923454400, {0, 1931, 11, 14, 13, 46, 47}},
      {CALENDAR_NOLEAP, {0, 2000, 2, 28, 23, 59, 59}, 63077097599, {0, 2031, 11, 15, 1, 46, 46}},
      {CALENDAR_NOLEAP, {0, 2019, 7, 1, 6, 30, 15}, 63686845815, {0, 2051, 3, 17, 8, 17, 2}},
      {CALENDAR_NOLEAP, {0, 12345, 12, 30, 1, 2, 3}, 389343286923, {0, 12377, 9, 15, 2, 48, 50}},
      {CALENDAR_360_DAY, {0, 0, 3, 1, 0, 0, 0}, 5184000, {0, 32, 4, 25, 1, 46, 47}},
      {CALENDAR_360_DAY, {0, 1891, 3, 1, 0, 0, 0}, 58822848000, {0, 1923, 4, 25, 1, 46, 47}},
      {CALENDAR_360_DAY, {0, 1900, 2, 28, 12, 0, 0}, 59102568000, {0, 1932, 4, 22, 13, 46, 47}},
      {CALENDAR_360_DAY, {0, 2000, 2, 28, 23, 59, 59}, 62213011199, {0, 2032, 4, 23, 1, 46, 46}},
      {CALENDAR_360_DAY, {0, 2019, 7, 1, 6, 30, 15}, 62814551415, {0, 2051, 8, 25, 8, 17, 2}},
      {CALENDAR_360_DAY, {0, 12345, 12, 30, 1, 2, 3}, 384009901323, {0, 12378, 2, 24, 2, 48, 50}},
  };
  for (int i = 0; i < LENGTH(cases); i++) {
    assert_int_equal(calendar_seconds(cases[i].kind, &cases[i].date), cases[i].seconds);
    cairn_clock later = calendar_add(cases[i].kind, &cases[i].date, 0, 1000000007);
    assert_true(same_date(&later, &cases[i].later));
  }
}

static int plain_month_days(calendar kind, int year, int month) {
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  bool leap = kind == CALENDAR_GREGORIAN && year % 4 == 0 && (year % 100 || year % 400 == 0);
  return kind == CALENDAR_360_DAY ? 30 : days[month - 1] + (leap && month == 2);
}

/* A step of six hours, by carrying. */
static void tick(calendar kind, cairn_clock *now) {
  now->step++;
  if ((now->hour = (now->hour + 6) % 24)) return;
  if ((now->day = now->day % plain_month_days(kind, now->year, now->month) + 1) > 1) return;
  if ((now->month = now->month % 12 + 1) == 1) now->year++;
}

static void arithmetic_agrees_with_counting_over_nine_centuries(void **state) {
  (void)state;
  for (calendar kind = 0; kind <= CALENDAR_360_DAY; kind++) {
    const cairn_clock first = {0, -401, 1, 1, 0, 0, 0};
    for (cairn_clock now = first; now.year < 500; tick(kind, &now)) {
      int64_t elapsed = now.step * 6 * HOUR_SECONDS;
      cairn_clock added = calendar_add(kind, &first, 0, elapsed);
      assert_true(same_date(&added, &now));
      assert_int_equal(calendar_seconds(kind, &now) - calendar_seconds(kind, &first), elapsed);
    }
  }
}

enum { TICKS = 4000 };

/* Whether tick t is a mark, by definition. The origin is at tick `origin`, or absent if that is -1;
 * tick 0 is the start of the calendar. */
static bool is_mark(calendar kind, const interval *every, const cairn_clock *clocks, int origin,
                    int t) {
  const cairn_clock *from = &clocks[MAX(origin, 0)], *now = &clocks[t];
  if (t < origin || every->count == 0) return t == origin;
  int64_t ticks = now->step - from->step;
  if (every->unit == IN_STEPS) return ticks % every->count == 0;
  if (every->unit == IN_SECONDS) return ticks * 6 * HOUR_SECONDS % every->count == 0;
  int months = 12 * (now->year - from->year) + now->month - from->month;
  return months % every->count == 0 && now->hour == from->hour &&
         now->day == MIN(from->day, plain_month_days(kind, now->year, now->month));
}

static void marks_agree_with_brute_force_however_the_clock_moves(void **state) {
  (void)state;
  static cairn_clock clocks[TICKS] = {{0, 0, 1, 1, 0, 0, 0}};
  unsigned seed = 7;
  int marks = 0;
  for (int trial = 0; trial < 900; trial++) {
    calendar kind = trial % 3;
    for (int t = 1; t < TICKS; t++) clocks[t] = clocks[t - 1], tick(kind, &clocks[t]);
    interval every = {.unit = trial / 3 % 3, .count = rand_r(&seed) % 14};
    if (every.unit == IN_SECONDS) every.count *= (int64_t)18 * HOUR_SECONDS;
    int origin = rand_r(&seed) % 3 ? 100 + rand_r(&seed) % 300 : -1;
    if (origin >= 0) every.origin = clocks[origin];
    for (int from = 0, to; (to = from + rand_r(&seed) % (trial % 2 ? 4 : 200)) < TICKS; from = to) {
      bool due = false;
      for (int t = from + 1; t <= to; t++) due |= is_mark(kind, &every, clocks, origin, t);
      assert_int_equal(
          interval_advance(kind, &every, &(clock_history){0}, &clocks[from], &clocks[to]), due);
      assert_int_equal(interval_advance(kind, &every, &(clock_history){0}, NULL, &clocks[to]),
                       is_mark(kind, &every, clocks, origin, to));
      marks += due;
    }
  }
  assert_true(marks > 10000);
}

static void schedule_is_due_when_any_interval_is(void **state) {
  (void)state;
  static schedule marks = {
      .count = 4,
      .intervals = {{.unit = IN_WALL_SECONDS, .count = 90},
                    {.unit = IN_WALL_SECONDS, .count = 1},
                    {.unit = IN_STEPS, .count = 10},
                    {.unit = IN_SECONDS, .origin = {0, 2019, 7, 1, 0, 0, 30}}}};
  clock_history histories[4] = {0};
  cairn_clock a = {1, 2019, 7, 1, 0, 0, 29}, b = {2, 2019, 7, 1, 0, 0, 30};
  cairn_clock c = {9, 2019, 8, 1, 0, 0, 0}, d = {11, 2019, 8, 2, 0, 0, 0};
  assert_true(schedule_advance(&marks, histories, &a, &b));
  assert_false(schedule_advance(&marks, histories, &b, &c));
  assert_true(schedule_advance(&marks, histories, &c, &d));
  assert_false(schedule_advance(&marks, (clock_history[4]){0}, &d, &a));
  assert_true(schedule_wall_seconds(&marks) == 1);
  assert_true(schedule_needs_date(&marks));
  marks.count = 3;
  assert_false(schedule_needs_date(&marks));
  assert_true(
      schedule_advance(&marks, histories, &(cairn_clock){.step = 9}, &(cairn_clock){.step = 10}));
}

/* How often an interval is due while a clock runs some laps of `ticks` from `start`. The model
 * shows Cairn either each lap's first moment or its last. Steps start over too. */
static int count_due(calendar kind, interval every, cairn_clock start, int ticks, int laps,
                     bool shows_last) {
  clock_history history = {0};
  cairn_clock before = start;
  int count = 0;
  for (int lap = 0; lap < laps; lap++) {
    cairn_clock now = start;
    for (int t = 1; t <= ticks; t++) {
      tick(kind, &now);
      if (t == ticks && !shows_last) now = start;
      count += interval_advance(kind, &every, &history, &before, &now);
      before = now;
    }
  }
  return count;
}

static void a_clock_that_loops_is_due_as_often_as_one_that_runs_on(void **state) {
  (void)state;
  static const struct {
    interval every;
    int year, month, days, laps, due;
  } cases[] = {{{IN_MONTHS, 12, {0}}, 2001, 1, 365, 20, 20},
               {{IN_MONTHS, 12, {0}}, 2001, 7, 365, 20, 20},
               {{IN_MONTHS, 1, {0}}, 2001, 1, 365, 20, 240},
               {{IN_MONTHS, 120, {0}}, 2001, 1, 365, 45, 4},
               {{IN_MONTHS, 120, {0}}, 2010, 1, 365, 45, 4},
               {{IN_MONTHS, 12, {0}}, 2001, 3, 1, 800, 2},
               {{IN_SECONDS, DAY_SECONDS, {0}}, 2001, 3, 1, 20, 20},
               {{IN_STEPS, 4, {0}}, 2001, 3, 1, 20, 20},
               {{IN_STEPS, 40, {0}}, 2001, 3, 1, 25, 2},
               {{IN_SECONDS, 0, {0, 2001, 5, 5, 0, 0, 0}}, 2001, 1, 365, 3, 3},
               {{IN_SECONDS, 0, {0, 1990, 5, 5, 0, 0, 0}}, 2001, 1, 365, 3, 0},
               {{IN_MONTHS, 1, {0, 2030, 1, 1, 0, 0, 0}}, 2001, 1, 365, 3, 0}};
  for (int i = 0; i < LENGTH(cases); i++)
    for (int way = 0; way < 4; way++) {
      cairn_clock start = {.year = cases[i].year, .month = cases[i].month, .day = 1};
      assert_int_equal(count_due(way / 2 ? CALENDAR_NOLEAP : CALENDAR_GREGORIAN, cases[i].every,
                                 start, 4 * cases[i].days, cases[i].laps, way % 2),
                       cases[i].due);
    }
}

/* As data assimilation does, once a day. */
static void short_rewinds_do_not_make_a_long_interval_due(void **state) {
  (void)state;
  const interval monthly = {.unit = IN_MONTHS, .count = 1};
  clock_history history = {0};
  cairn_clock before = {.year = 2001, .month = 1, .day = 1}, day = before;
  int count = 0;
  for (int days = 0; days < 365; days++, day = before) {
    static const int hours[] = {6, 12, 7, 12, 18, 24};
    for (int n = 0; n < LENGTH(hours); n++) {
      cairn_clock now = calendar_add(CALENDAR_NOLEAP, &day, 0, hours[n] * HOUR_SECONDS);
      count += interval_advance(CALENDAR_NOLEAP, &monthly, &history, &before, &now);
      before = now;
    }
  }
  assert_int_equal(count, 12);
}

static void a_refused_date_comes_with_the_calendars_that_have_it(void **state) {
  (void)state;
  failure why;
  clock_check(CALENDAR_GREGORIAN, &(cairn_clock){0, 2001, 2, 29, 0, 0, 0}, true, &why);
  assert_non_null(strstr(why.message, "to 360_day"));
  clock_check(CALENDAR_360_DAY, &(cairn_clock){0, 2001, 1, 31, 0, 0, 0}, true, &why);
  assert_non_null(strstr(why.message, "to gregorian or noleap"));
  clock_check(CALENDAR_NOLEAP, &(cairn_clock){0, 2001, 2, 31, 0, 0, 0}, true, &why);
  assert_non_null(strstr(why.message, "nor has any other"));
}

static void clock_check_refuses_what_the_calendar_lacks(void **state) {
  (void)state;
  static const struct {
    cairn_clock now;
    bool passes[3];
  } cases[] = {{{0, 2000, 2, 29, 0, 0, 0}, {true, false, true}},
               {{0, 1900, 2, 29, 0, 0, 0}, {false, false, true}},
               {{0, 2019, 1, 31, 23, 59, 59}, {true, true, false}},
               {{0, 2019, 13, 1, 0, 0, 0}, {0}},
               {{0, 2019, -1, 1, 0, 0, 0}, {0}},
               {{0, 2019, 1, 0, 0, 0, 0}, {0}},
               {{0, 2019, 1, 1, 24, 0, 0}, {0}},
               {{0, 2019, 1, 1, 0, 60, 0}, {0}},
               {{-1, 2019, 1, 1, 0, 0, 0}, {0}},
               {{.step = 5}, {true, true, true}}};
  failure why;
  for (int i = 0; i < LENGTH(cases); i++)
    for (calendar kind = 0; kind <= CALENDAR_360_DAY; kind++)
      assert_int_equal(clock_check(kind, &cases[i].now, false, &why),
                       cases[i].passes[kind] ? CAIRN_OK : CAIRN_ERR_USAGE);
  assert_int_equal(clock_check(0, &(cairn_clock){.step = 5}, true, &why), CAIRN_ERR_USAGE);
  assert_non_null(strstr(why.message, "no date"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(dates_agree_with_cftime),
      cmocka_unit_test(arithmetic_agrees_with_counting_over_nine_centuries),
      cmocka_unit_test(marks_agree_with_brute_force_however_the_clock_moves),
      cmocka_unit_test(schedule_is_due_when_any_interval_is),
      cmocka_unit_test(a_clock_that_loops_is_due_as_often_as_one_that_runs_on),
      cmocka_unit_test(short_rewinds_do_not_make_a_long_interval_due),
      cmocka_unit_test(a_refused_date_comes_with_the_calendars_that_have_it),
      cmocka_unit_test(clock_check_refuses_what_the_calendar_lacks)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
