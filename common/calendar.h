/* Arithmetic on dates. Each calendar starts at 0000-01-01, and the Gregorian one is proleptic. */
#ifndef COMMON_CALENDAR_H
#define COMMON_CALENDAR_H

#include "common/schedule.h"

enum { MINUTE_SECONDS = 60, HOUR_SECONDS = 3600, DAY_SECONDS = 86400 };

/* Rounds down also below zero. The divisor is positive. */
static inline int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0); }

static inline int64_t clock_second_of_day(const cairn_clock *date) {
  return (int64_t)date->hour * HOUR_SECONDS + (int64_t)date->minute * MINUTE_SECONDS + date->second;
}

/* Months since the start of the calendar. */
static inline int64_t clock_months(const cairn_clock *date) {
  return (int64_t)date->year * 12 + date->month - 1;
}

/* Without a month, the rest of the date means nothing. */
bool clocks_equal(const cairn_clock *a, const cairn_clock *b);

/* "2019-07-01 06:00:00", with `joint` before the hour, or "" if there is no date. */
typedef struct {
  char text[80];
} date_text;
date_text date_format(const cairn_clock *date, char joint);

/* "step 12, 2019-07-01 06:00:00". The clock may be NULL. */
typedef struct {
  char text[sizeof(date_text) + 32];
} clock_text;
clock_text clock_format(const cairn_clock *now);

/* The preferred calendar, unless it lacks the date and another has it. */
calendar calendar_that_fits(calendar preferred, const cairn_clock *date);

int calendar_month_days(calendar kind, int year, int month);

/* Seconds since the start of the calendar, of a date that clock_check has passed. */
int64_t calendar_seconds(calendar kind, const cairn_clock *date);

/* The date that is so many months, and then seconds, later. A day that the month lacks becomes its
 * last. */
cairn_clock calendar_add(calendar kind, const cairn_clock *date, int64_t months, int64_t seconds);

#endif
