#include "config/scan.h"

#include "common/memory.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *skip_blanks(const char *at) { return at + strspn(at, " \t"); }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }
static bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }

bool scan_end(const char *at) { return !*skip_blanks(at); }

bool scan_char(const char **at, char wanted) {
  const char *next = skip_blanks(*at);
  if (lower(*next) != lower(wanted)) return false;
  *at = next + 1;
  return true;
}

bool scan_digits(const char **at, int fewest, int most, int *value) {
  int count = 0, sum = 0;
  for (; count < most && is_digit((*at)[count]); count++) sum = 10 * sum + ((*at)[count] - '0');
  if (count < fewest) return false;
  *at += count;
  *value = sum;
  return true;
}

static int scan_exponent(const char **at) {
  if (lower(**at) != 'e') return 0;
  const char *next = *at + 1;
  int sign = *next == '-' ? -1 : 1, exponent;
  if (*next == '-' || *next == '+') next++;
  if (!scan_digits(&next, 1, 2, &exponent)) return 0;
  *at = next;
  return sign * exponent;
}

/* Not strtod, which obeys the model's locale and takes "nan" and "0x10" for numbers. */
bool scan_number(const char **at, double *value) {
  enum { MOST_DIGITS = 40 };
  const char *next = skip_blanks(*at);
  double sum = 0, scale = 1;
  int digits = 0, exponent = 0;
  for (; is_digit(*next); digits++) sum = 10 * sum + (*next++ - '0');
  if (*next == '.')
    for (next++; is_digit(*next); digits++, exponent--) sum = 10 * sum + (*next++ - '0');
  if (digits == 0 || digits > MOST_DIGITS) return false;
  exponent += scan_exponent(&next);
  for (int i = 0; i < MAX(exponent, -exponent); i++) scale *= 10;
  *value = exponent < 0 ? sum / scale : sum * scale;
  *at = next;
  return true;
}

bool scan_word(const char **at, char word[WORD_SIZE]) {
  const char *start = skip_blanks(*at);
  int length = 0;
  while (is_letter(start[length])) length++;
  if (length == 0) return false;
  snprintf(word, WORD_SIZE, "%.*s", MIN(length, WORD_SIZE - 1), start);
  *at = start + length;
  return true;
}

bool is_one_of(const char *text, const char *words) {
  for (const char *word = words; *word; word = skip_blanks(word + strcspn(word, " "))) {
    size_t length = strcspn(word, " "), same = 0;
    while (same < length && lower(text[same]) == lower(word[same])) same++;
    if (same == length && !text[same]) return true;
  }
  return false;
}

bool is_none(const char *text) { return is_one_of(text, "none never off no false unlimited"); }

bool as_whole(double value, int64_t *whole) {
  if (value > 0x1p53) return false;
  *whole = (int64_t)(value + 0.5);
  double error = value - (double)*whole;
  return MAX(error, -error) <= value * 1e-14;
}

static bool alike(char a, char b) {
  return lower(a) == lower(b) || (strchr("_- ", a) && strchr("_- ", b));
}

int slips_between(const char *a, const char *b) {
  enum { LONGEST = 40 };
  int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST);
  int slips[LONGEST + 1][LONGEST + 1];
  for (int i = 0; i <= rows; i++) slips[i][0] = i;
  for (int j = 0; j <= columns; j++) slips[0][j] = j;
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j <= columns; j++) {
      int best = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;
      best = MIN(best, slips[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
        best = MIN(best, slips[i - 2][j - 2] + 1);
      slips[i][j] = best;
    }
  return slips[rows][columns];
}

int choose(const char *text, const choice *choices, const char *what, int64_t *value,
           failure *why) {
  const choice *nearest = choices;
  int fewest = INT_MAX;
  for (const choice *next = choices; next->name && fewest; next++) {
    int slips = slips_between(text, next->name);
    if (slips >= fewest) continue;
    fewest = slips;
    nearest = next;
  }
  *value = nearest->value;
  if (fewest == 0) return CAIRN_OK;
  return REFUSE(why, "unknown %s " QUOTED "; did you mean \"%s\"?", what, text, nearest->name);
}

int blame(int code, failure *why, const char *where, ...) {
  if (code == CAIRN_OK) return CAIRN_OK;
  char place[FAILURE_TEXT / 2];
  va_list args;
  va_start(args, where);
  vsnprintf(place, sizeof place, where, args);
  va_end(args);
  return REFUSE(why, "%s: %s", place, why->message);
}
