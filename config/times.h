/* Lengths of time and dates as users type them, on the terms of values.h. */
#ifndef CONFIG_TIMES_H
#define CONFIG_TIMES_H

#include "common/schedule.h"

/* Real time: 90s, 1h30m, 2 days, 12:00:00, 1-12:00:00 or PT6H. A bare number is seconds. */
int parse_seconds(const char *text, double *seconds, failure *why);

/* Those lengths as model time, or with "wall" as wall time; also steps, months and years. The unit
 * must be plain from the text. The count may be 0, and there is no origin. */
int parse_interval(const char *text, interval *every, failure *why);

/* 2019-07-01, 2019-07-01T06:00:00 or 20190701 060000. Only a calendar can tell if it exists. */
int parse_date(const char *text, cairn_clock *date, failure *why);

#endif
