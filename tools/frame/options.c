/* The values of options. */
#include "tools/command.h"

#include "config/scan.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *option_text(const invocation *call, const char *name) {
  for (int n = call->given_count - 1; n >= 0; n--)
    if (!strcmp(call->given[n].option->name, name)) return call->given[n].value;
  return NULL;
}

int option_integer(const invocation *call, const char *name, int64_t least, int64_t most,
                   int64_t *value, failure *why) {
  const char *text = option_text(call, name);
  if (!text) return CAIRN_OK;
  char *end;
  errno = 0;
  int64_t number = strtoll(text, &end, 10);
  if (errno || end == text || *end || number < least || number > most)
    return FAIL(why, CAIRN_ERR_USAGE,
                "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", name,
                least, most, text);
  *value = number;
  return CAIRN_OK;
}

int option_real(const invocation *call, const char *name, double least, double *value,
                failure *why) {
  const char *text = option_text(call, name);
  if (!text) return CAIRN_OK;
  char *end;
  double number = strtod(text, &end);
  if (end == text || *end || !isfinite(number))
    return FAIL(why, CAIRN_ERR_USAGE, "--%s takes a number such as 1e-6, not \"%s\"", name, text);
  if (number < least)
    return FAIL(why, CAIRN_ERR_USAGE, "--%s must be at least %g, not %s", name, least, text);
  *value = number;
  return CAIRN_OK;
}

word_list option_words(const invocation *call, const char *name) {
  word_list words = {0};
  for (int n = 0; n < call->given_count; n++) {
    if (strcmp(call->given[n].option->name, name)) continue;
    char *copy = text_copy(call->given[n].value), *rest;
    for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
      *APPEND_POINTER(words.items, words.count) = text_copy(word + strspn(word, " "));
    free(copy);
  }
  /* An unset variable of the shell must not pass for an edit that was made. */
  if (!words.count && option_given(call, name))
    *APPEND_POINTER(words.items, words.count) = text_copy("");
  return words;
}

void word_list_free(word_list *words) {
  for (int n = 0; n < words->count; n++) free(words->items[n]);
  free(words->items);
  *words = (word_list){0};
}

bool parse_pair(const char *text, int *first, int *second) {
  if (!scan_digits(&text, 1, 7, first) ||
      !(scan_char(&text, 'x') || scan_char(&text, 'X') || scan_char(&text, ',')))
    return false;
  text += strspn(text, " ");
  return scan_digits(&text, 1, 7, second) && scan_end(text) && *first && *second;
}

char *path_trimmed(const char *path) {
  int length = (int)strlen(path);
  while (length > 1 && path[length - 1] == '/') length--;
  return text_format("%.*s", length, path);
}
