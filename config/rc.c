#include "config/rc.h"

#include "common/memory.h"
#include "config/values.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"

static bool is_quote(char c) { return c == '"' || c == '\''; }

/* Narrows a line to what counts. Yields false if a quote is still open at its end. */
static bool trim_line(const char **start, const char **end) {
  while (*end > *start && strchr(" \t$", (*end)[-1])) --*end;
  char quote = 0;
  const char *at = *start;
  for (; at < *end && (quote || *at != '#'); at++)
    if (is_quote(*at) && (!quote || quote == *at)) quote = quote ? 0 : *at;
  while (at > *start && strchr(" \t", at[-1])) at--;
  *end = at;
  while (*start < *end && strchr(" \t", **start)) ++*start;
  return !quote;
}

int rc_parse(rc_file *rc, const char *path, const char *text, failure *why) {
  snprintf(rc->path, sizeof rc->path, "%s", path);
  char *out = rc->text;
  int code = CAIRN_OK;
  ptrdiff_t kept = 0;
  *out = '\0';
  for (int line = 1; *text; line++) {
    const char *start = text, *end = strchrnul(text, '\n');
    text = *end ? end + 1 : end;
    if (!trim_line(&start, &end) && !code)
      code = REFUSE(why, "%s:%d: a quote is not closed; close it, or put # before it", path, line);
    kept += end - start + (end > start);
    if (kept > RC_TEXT_LIMIT || line > RC_LINE_LIMIT)
      return REFUSE(why, "%s:%d: the file is over the limit of %d lines, or of %d KiB of keys",
                    path, line, RC_LINE_LIMIT, RC_TEXT_LIMIT >> 10);
    for (; start < end; start++) *out++ = *start == '\t' ? ' ' : *start;
    *out++ = '\n';
    *out = '\0';
  }
  return code;
}

static void end_key_at(rc_entry *entry, size_t length) {
  entry->key_length = (int)length;
  for (entry->rest = entry->key + length; *entry->rest == ':';) entry->rest++;
  while (*entry->rest == ' ') entry->rest++;
}

bool rc_next(const rc_file *rc, rc_entry *entry) {
  const char *at = entry->line ? strchr(entry->rest, '\n') + 1 : rc->text;
  for (entry->line++; *at == '\n'; at++) entry->line++;
  if (!*at) {
    *entry = (rc_entry){0};
    return false;
  }
  entry->key = at;
  end_key_at(entry, (size_t)(strpbrk(at, ":\n") - at));
  return true;
}

int rc_blame(int code, failure *why, const rc_file *rc, const rc_entry *entry) {
  return blame(code, why, "%s:%d: %.*s", rc->path, entry->line, MIN(entry->key_length, 200),
               entry->key);
}

/* The length of the placeholder that starts here, or 0. GEOS also has real directories with names
 * such as @GEOSgcm_App. */
static size_t placeholder_length(const char *at, bool starts_line) {
  if (!strchr("@$>", *at)) return 0;
  if (!strncmp(at, "${", 2) || !strncmp(at, ">>>", 3)) return strcspn(at, " \n");
  if (*at == '$') return strspn(at + 1, CAPITALS "_") ? 1 + strspn(at + 1, CAPITALS DIGITS "_") : 0;
  if (*at != '@' || !strspn(at + 1, CAPITALS)) return 0;
  size_t length = 1 + strspn(at + 1, CAPITALS DIGITS "_");
  return starts_line || !strchr(SMALL_LETTERS, at[length]) ? length : 0;
}

int rc_check_filled(const rc_file *rc, const rc_entry *entry, failure *why) {
  for (const char *at = entry->key; *at != '\n'; at++) {
    size_t length = placeholder_length(at, at == entry->key);
    if (!length) continue;
    int code = REFUSE(why,
                      "the placeholder %.*s has not been filled; run the model's setup script, or "
                      "write the value in",
                      (int)MIN(length, 200), at);
    return rc_blame(code, why, rc, entry);
  }
  return CAIRN_OK;
}

/* Where a label starts on a line: at once, or after an unfilled switch, which GEOS glues to the key
 * as in @MODELATMDYN_INTERNAL_HEADER. */
static const char *find_label(const char *line, const char *label) {
  size_t length = strlen(label);
  if (*line == *label && !strncmp(line, label, length)) return line;
  if (*line != '@') return NULL;
  const char *last = line + MIN(placeholder_length(line, true), WORD_SIZE);
  while (*last == ' ') last++;
  for (const char *at = line + 2; at <= last; at++)
    if (at[-1] != '_' && !strncmp(at, label, length)) return at;
  return NULL;
}

static bool find_key(const rc_file *rc, const char *prefix, const char *joint, const char *key,
                     rc_entry *entry) {
  char *label = text_format("%s%s%s:", prefix, joint, key);
  const char *at = NULL;
  for (*entry = (rc_entry){0}; !at && rc_next(rc, entry);) at = find_label(entry->key, label);
  if (at) end_key_at(entry, (size_t)(at - entry->key) + strlen(label) - 1);
  free(label);
  return at;
}

int rc_find(const rc_file *rc, const char *component, const char *key, rc_entry *entry,
            failure *why) {
  const char *colon = component ? strchr(component, ':') : NULL;
  bool found = (component && find_key(rc, component, "_", key, entry)) ||
               (colon && find_key(rc, colon + 1, "_", key, entry)) ||
               find_key(rc, "", "", key, entry) ||
               (component && find_key(rc, component, ".", key, entry));
  if (!found) return CAIRN_OK;
  TRY(rc_check_filled(rc, entry, why));
  if (*entry->rest != '\n') return CAIRN_OK;
  return rc_blame(REFUSE(why, "there is no value; give one, or remove the line"), why, rc, entry);
}

bool rc_token(rc_entry *entry, char token[RC_TOKEN]) {
  const char *start = entry->rest;
  *token = '\0';
  if (*start == '\n') return false;
  char closing = is_quote(*start) ? *start++ : ' ';
  const char *end = start;
  while (*end != closing && *end != '\n') end++;
  snprintf(token, RC_TOKEN, "%.*s", (int)MIN(end - start, RC_TOKEN - 1), start);
  for (entry->rest = end + (*end == closing); *entry->rest == ' ';) entry->rest++;
  return true;
}

static int parse_rounded(const char *token, int least, int *value, failure *why) {
  const char *at = token;
  double number;
  scan_char(&at, '+');
  bool numeric = scan_number(&at, &number);
  scan_char(&at, ','); /* Fortran's list-directed read stops at one */
  if (!numeric || !scan_end(at) || number + 0.5 < least || number + 0.5 > INT_MAX)
    return REFUSE(why, QUOTED " is not a number from %d to %d", token, least, INT_MAX);
  *value = (int)(number + 0.5);
  return CAIRN_OK;
}

int rc_take_integer(const rc_file *rc, rc_entry *entry, int least, int *value, failure *why) {
  char token[RC_TOKEN];
  rc_token(entry, token);
  return rc_blame(parse_rounded(token, least, value, why), why, rc, entry);
}

int rc_integer(const rc_file *rc, const char *component, const char *key, int least, int *value,
               failure *why) {
  rc_entry entry;
  TRY(rc_find(rc, component, key, &entry, why));
  return entry.line ? rc_take_integer(rc, &entry, least, value, why) : CAIRN_OK;
}

int rc_logical(const rc_file *rc, const char *component, const char *key, bool *value,
               failure *why) {
  rc_entry entry;
  char token[RC_TOKEN];
  TRY(rc_find(rc, component, key, &entry, why));
  if (!entry.line) return CAIRN_OK;
  rc_token(&entry, token);
  return rc_blame(parse_logical(token, value, why), why, rc, &entry);
}
