/* Reading words and numbers from a setting's text, in any letter case and whatever the locale.
 * A scan_ call skips blanks, and moves *at past what it has read only if it succeeds. */
#ifndef CONFIG_SCAN_H
#define CONFIG_SCAN_H

#include "common/failure.h"

#include <stddef.h>

#define REFUSE(why, ...) FAIL(why, CAIRN_ERR_SETTING, __VA_ARGS__)

/* How a message shows the user's text, which may be of any length. */
#define QUOTED "\"%.200s\""

#define DIGITS "0123456789"

enum { WORD_SIZE = 32 };

/* A spelling and what it stands for. A list of them ends with a NULL name. */
typedef struct {
  const char *name;
  int64_t value;
} choice;

bool scan_end(const char *at);
bool scan_char(const char **at, char wanted);

/* 12, 1.5, .5 or 1e3, with no sign. */
bool scan_number(const char **at, double *value);

/* From `fewest` to `most` digits, at most 9. Unlike the others, it skips no blanks. */
bool scan_digits(const char **at, int fewest, int most, int *value);

/* A run of letters. */
bool scan_word(const char **at, char word[WORD_SIZE]);

/* Whether text is one of these words, which blanks separate. */
bool is_one_of(const char *text, const char *words);

/* "none" and its synonyms. */
bool is_none(const char *text);

/* Whether value is a whole number, to within rounding, that an int64_t holds exactly. */
bool as_whole(double value, int64_t *whole);

/* The number of slips (a letter added, dropped, changed or swapped) between two names. Letter case,
 * and the choice of "_", "-" or a blank, count for nothing. */
int slips_between(const char *a, const char *b);

/* Finds text among the choices, or names the nearest. `what` is the kind of thing: "unit". */
int choose(const char *text, const choice *choices, const char *what, int64_t *value, failure *why);

/* Puts "where: " before the message of a failed call, and yields CAIRN_ERR_SETTING or CAIRN_OK. */
int blame(int code, failure *why, const char *where, ...) PRINTF_LIKE(3, 4);

#endif
