#include "common/calendar.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>

static const int DAYS_BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};

/* Days from the start of the calendar to the first of a month, counted as clock_months does. */
static int64_t days_before(calendar kind, int64_t months) {
  if (kind == CALENDAR_360_DAY) return 30 * months;
  int64_t year = divide_down(months, 12), month = months - 12 * year;
  int64_t days = 365 * year + DAYS_BEFORE[month];
  if (kind == CALENDAR_NOLEAP) return days;
  int64_t last = month < 2 ? year - 1 : year; /* the last year whose February is over */
  return days + divide_down(last, 4) - divide_down(last, 100) + divide_down(last, 400) + 1;
}

int calendar_month_days(calendar kind, int year, int month) {
  int64_t months = clock_months(&(cairn_clock){.year = year, .month = month});
  return (int)(days_before(kind, months + 1) - days_before(kind, months));
}

int64_t calendar_seconds(calendar kind, const cairn_clock *date) {
  int64_t days = days_before(kind, clock_months(date)) + date->day - 1;
  return days * DAY_SECONDS + clock_second_of_day(date);
}

static void set_month(cairn_clock *date, int64_t months) {
  int64_t year = divide_down(months, 12);
  date->year = (int)year;
  date->month = (int)(months - 12 * year) + 1;
}

static void set_seconds(calendar kind, cairn_clock *date, int64_t seconds) {
  enum { CYCLE = 400 * 12 }; /* months after which every calendar repeats */
  int64_t days = divide_down(seconds, DAY_SECONDS);
  int64_t months = divide_down(days * CYCLE, days_before(kind, CYCLE)) + 1;
  while (days_before(kind, months) > days) months--;
  set_month(date, months);
  date->day = (int)(days - days_before(kind, months)) + 1;
  int time = (int)(seconds - days * DAY_SECONDS);
  date->hour = time / HOUR_SECONDS;
  date->minute = time % HOUR_SECONDS / MINUTE_SECONDS;
  date->second = time % MINUTE_SECONDS;
}

cairn_clock calendar_add(calendar kind, const cairn_clock *date, int64_t months, int64_t seconds) {
  cairn_clock later = *date;
  set_month(&later, clock_months(date) + months);
  later.day = MIN(later.day, calendar_month_days(kind, later.year, later.month));
  set_seconds(kind, &later, calendar_seconds(kind, &later) + seconds);
  return later;
}

bool clocks_equal(const cairn_clock *a, const cairn_clock *b) {
  if (a->step != b->step || a->month != b->month) return false;
  return !a->month || (a->year == b->year && a->day == b->day && a->hour == b->hour &&
                       a->minute == b->minute && a->second == b->second);
}

date_text date_format(const cairn_clock *date, char joint) {
  date_text out = {""};
  if (date->month)
    snprintf(out.text, sizeof out.text, "%04d-%02d-%02d%c%02d:%02d:%02d", date->year, date->month,
             date->day, joint, date->hour, date->minute, date->second);
  return out;
}

clock_text clock_format(const cairn_clock *now) {
  clock_text out = {"no clock"};
  if (now)
    snprintf(out.text, sizeof out.text, "step %" PRId64 "%s%s", now->step, now->month ? ", " : "",
             date_format(now, ' ').text);
  return out;
}

static bool within(int value, int low, int high) { return low <= value && value <= high; }

static bool date_exists(calendar kind, const cairn_clock *date) {
  return within(date->month, 1, 12) &&
         within(date->day, 1, calendar_month_days(kind, date->year, date->month)) &&
         within(date->hour, 0, 23) && within(date->minute, 0, 59) && within(date->second, 0, 59);
}

calendar calendar_that_fits(calendar preferred, const cairn_clock *date) {
  if (!date->month || date_exists(preferred, date)) return preferred;
  for (calendar kind = 0; kind <= CALENDAR_360_DAY; kind++)
    if (date_exists(kind, date)) return kind;
  return preferred;
}

static int refuse_date(calendar kind, const cairn_clock *date, failure *why) {
  static const char *const names[] = {"gregorian", "noleap", "360_day"};
  const char *fitting[LENGTH(names)] = {0};
  int count = 0;
  for (calendar other = 0; other <= CALENDAR_360_DAY; other++)
    if (date_exists(other, date)) fitting[count++] = names[other];
  failure_set(why, CAIRN_ERR_USAGE, "the %s calendar has no %s", names[kind],
              date_format(date, ' ').text);
  if (!count)
    return FAIL(why, CAIRN_ERR_USAGE, "%s, nor has any other; check the date", why->message);
  return FAIL(why, CAIRN_ERR_USAGE, "%s; if the date is right, set \"calendar\" to %s%s%s",
              why->message, fitting[0], count > 1 ? " or " : "", count > 1 ? fitting[1] : "");
}

int clock_check(calendar kind, const cairn_clock *now, bool needs_date, failure *why) {
  if (now->step < 0)
    return FAIL(why, CAIRN_ERR_USAGE, "the clock's step is %" PRId64 "; count steps from 0",
                now->step);
  if (now->month == 0 && needs_date)
    return FAIL(why, CAIRN_ERR_USAGE,
                "the settings count model time, but the clock has no date (its month is 0); give "
                "it one, or count in steps");
  return now->month == 0 || date_exists(kind, now) ? CAIRN_OK : refuse_date(kind, now, why);
}
