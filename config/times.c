#include "config/times.h"

#include "common/calendar.h"
#include "config/scan.h"

#include <string.h>

/* A length of time, as the sum of its terms. */
typedef struct {
  double seconds, months, steps;
  int terms;
  bool wall;
  bool lone_m; /* "1m" with nothing beside it to tell minutes from months */
} time_span;

/* A unit is a number of seconds, or minus a number of months, or a step. */
enum { STEP = 0, MONTH = -1, YEAR = -12, WEEK_SECONDS = 7 * DAY_SECONDS };

/* clang-format off */
static const choice UNITS[] = {
    {"steps", STEP}, {"step", STEP}, {"timesteps", STEP}, {"timestep", STEP},
    {"seconds", 1}, {"second", 1}, {"secs", 1}, {"sec", 1}, {"s", 1},
    {"minutes", MINUTE_SECONDS}, {"minute", MINUTE_SECONDS}, {"mins", MINUTE_SECONDS},
    {"min", MINUTE_SECONDS}, {"m", MINUTE_SECONDS},
    {"hours", HOUR_SECONDS}, {"hour", HOUR_SECONDS}, {"hrs", HOUR_SECONDS}, {"hr", HOUR_SECONDS},
    {"h", HOUR_SECONDS}, {"hourly", HOUR_SECONDS},
    {"days", DAY_SECONDS}, {"day", DAY_SECONDS}, {"d", DAY_SECONDS}, {"daily", DAY_SECONDS},
    {"weeks", WEEK_SECONDS}, {"week", WEEK_SECONDS}, {"w", WEEK_SECONDS}, {"weekly", WEEK_SECONDS},
    {"months", MONTH}, {"month", MONTH}, {"mo", MONTH}, {"monthly", MONTH},
    {"years", YEAR}, {"year", YEAR}, {"yrs", YEAR}, {"yr", YEAR}, {"y", YEAR}, {"yearly", YEAR},
    {0}};
/* clang-format on */

static int not_a_length(const char *text, failure *why) {
  return REFUSE(why, QUOTED " is not a length of time; write one like \"6 hours\", 90s or 12:00:00",
                text);
}

static int add_term(time_span *sum, double number, const char *unit_name, failure *why) {
  int64_t unit;
  TRY(choose(unit_name, UNITS, "unit", &unit, why));
  if (unit == STEP) sum->steps += number;
  if (unit < 0) sum->months -= number * (double)unit;
  if (unit > 0) sum->seconds += number * (double)unit;
  sum->terms++;
  return CAIRN_OK;
}

/* "1 day 6 hours", "1h30m" or "monthly". */
static int scan_terms(const char *text, const char **at, time_span *sum, failure *why) {
  char word[WORD_SIZE];
  double number = 1;
  for (bool counted = scan_number(at, &number); counted || !sum->terms;
       counted = scan_number(at, &number)) {
    if (!scan_word(at, word)) return not_a_length(text, why);
    if (add_term(sum, number, word, why)) return counted ? why->code : not_a_length(text, why);
    sum->lone_m = sum->terms == 1 && is_one_of(word, "m");
  }
  return CAIRN_OK;
}

/* What follows the P of ISO 8601. MAPL's own examples leave out the T, as in P6H. */
static int scan_iso(const char *text, const char **at, time_span *sum, failure *why) {
  for (bool time = false;;) {
    double number;
    time |= scan_char(at, 'T');
    if (!scan_number(at, &number)) return sum->terms ? CAIRN_OK : not_a_length(text, why);
    char letter[2] = {**at};
    if (!is_one_of(letter, "Y M W D H S")) return not_a_length(text, why);
    ++*at;
    time |= is_one_of(letter, "H");
    TRY(add_term(sum, number, is_one_of(letter, "M") && !time ? "months" : letter, why));
  }
}

/* HH:MM:SS, and Slurm's D-HH, D-HH:MM and D-HH:MM:SS. */
static int scan_clock_face(const char *text, const char **at, time_span *sum, failure *why) {
  int days = 0, hours = 0, minutes = 0, seconds = 0;
  bool has_days = (*at)[strspn(*at, DIGITS)] == '-';
  if (has_days && !(scan_digits(at, 1, 9, &days) && scan_char(at, '-')))
    return not_a_length(text, why);
  if (!scan_digits(at, 1, 9, &hours) || (scan_char(at, ':') && !scan_digits(at, 1, 2, &minutes)))
    return not_a_length(text, why);
  bool has_seconds = scan_char(at, ':');
  if (has_seconds && !scan_digits(at, 1, 2, &seconds)) return not_a_length(text, why);
  if (!has_days && !has_seconds)
    return REFUSE(why, QUOTED " may be hours:minutes or minutes:seconds; write HH:MM:SS", text);
  sum->seconds = ((days * 24.0 + hours) * 60 + minutes) * 60 + seconds;
  return CAIRN_OK;
}

static bool scan_wall(const char **at) {
  char word[WORD_SIZE];
  if (!scan_word(at, word) || !is_one_of(word, "wall walltime wallclock")) return false;
  scan_char(at, '-');
  return !scan_word(at, word) || is_one_of(word, "time clock");
}

static int parse_span(const char *text, time_span *sum, failure *why) {
  const char *at = text;
  char after_digits = text[strspn(text, DIGITS)];
  *sum = (time_span){0};
  if (scan_char(&at, 'P'))
    TRY(scan_iso(text, &at, sum, why));
  else if (after_digits == ':' || after_digits == '-')
    TRY(scan_clock_face(text, &at, sum, why));
  else
    TRY(scan_terms(text, &at, sum, why));
  sum->wall = !scan_end(at);
  if (sum->wall && !(scan_wall(&at) && scan_end(at))) return not_a_length(text, why);
  return CAIRN_OK;
}

static bool is_bare_number(const char *text, double *number) {
  return scan_number(&text, number) && scan_end(text);
}

/* Far beyond any run, and small enough that no date overflows. */
static int check_limit(const char *text, const time_span *sum, failure *why) {
  if (sum->seconds <= 1e6 * 365 * DAY_SECONDS && sum->months <= 12e6 && sum->steps <= 1e15)
    return CAIRN_OK;
  return REFUSE(why, QUOTED " is over the limit of a million years, or 1e15 steps", text);
}

int parse_seconds(const char *text, double *seconds, failure *why) {
  time_span sum = {0};
  if (!is_bare_number(text, &sum.seconds)) TRY(parse_span(text, &sum, why));
  if (sum.months > 0 || sum.steps > 0)
    return REFUSE(why, QUOTED " has no fixed length; use seconds, minutes, hours or days", text);
  *seconds = sum.seconds;
  return check_limit(text, &sum, why);
}

int parse_interval(const char *text, interval *every, failure *why) {
  time_span sum;
  double number;
  if (is_bare_number(text, &number))
    return REFUSE(why, QUOTED " needs a unit, as in \"%g steps\" or \"%g hours\"", text, number,
                  number);
  TRY(parse_span(text, &sum, why));
  TRY(check_limit(text, &sum, why));
  if (sum.lone_m && !sum.wall)
    return REFUSE(why, QUOTED " may be minutes or months; write the unit out", text);
  if ((sum.steps > 0) + (sum.months > 0) + (sum.seconds > 0 || sum.wall) > 1)
    return REFUSE(why, QUOTED " mixes units that have no fixed ratio; use one of them", text);
  *every = (interval){.unit = sum.wall ? IN_WALL_SECONDS : IN_SECONDS};
  if (sum.steps > 0) every->unit = IN_STEPS;
  if (sum.months > 0) every->unit = IN_MONTHS;
  if (as_whole(sum.steps + sum.months + sum.seconds, &every->count)) return CAIRN_OK;
  return REFUSE(why, QUOTED " is not a whole number of steps, seconds or months; round it", text);
}

/* The year comes first and has at least four digits, so that 01/02/03 is never guessed at. */
static bool scan_day(const char **at, cairn_clock *date) {
  if (strspn(*at, DIGITS) >= 8)
    return scan_digits(at, 4, 4, &date->year) && scan_digits(at, 2, 2, &date->month) &&
           scan_digits(at, 2, 2, &date->day);
  if (!scan_digits(at, 4, 7, &date->year)) return false;
  char mark = **at;
  return mark && strchr("-/.", mark) && scan_char(at, mark) &&
         scan_digits(at, 1, 2, &date->month) && scan_char(at, mark) &&
         scan_digits(at, 1, 2, &date->day);
}

static bool scan_time(const char **at, cairn_clock *date) {
  if (!scan_char(at, 'T')) scan_char(at, '_');
  *at += strspn(*at, " \t");
  bool colons = (*at)[strspn(*at, DIGITS)] == ':';
  int *parts[] = {&date->hour, &date->minute, &date->second};
  if (!scan_digits(at, colons ? 1 : 2, 2, parts[0])) return false;
  for (int i = 1; i < 3 && (colons ? scan_char(at, ':') : strspn(*at, DIGITS) > 0); i++)
    if (!scan_digits(at, 2, 2, parts[i])) return false;
  if (scan_char(at, '.')) *at += strspn(*at, "0");
  return true;
}

int parse_date(const char *text, cairn_clock *date, failure *why) {
  const char *at = text;
  *date = (cairn_clock){0};
  if (scan_day(&at, date) && date->month && (scan_end(at) || scan_time(&at, date))) {
    at += strspn(at, " \t");
    if (!*at || is_one_of(at, "Z UTC +00:00 +0000")) return CAIRN_OK;
  }
  return REFUSE(why,
                QUOTED " is not a date; write one like 2019-07-01 or 2019-07-01 06:00:00, with the "
                       "year first and no time zone",
                text);
}
