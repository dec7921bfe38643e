/* What the tests of settings share. Each load fills `got`, and a failure `why`. */
#ifndef TESTS_SETTINGS_SUPPORT_H
#define TESTS_SETTINGS_SUPPORT_H

#include "adapters/mapl/keys/keys.h"
#include "common/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **unused)

static mapl_settings loaded;
#define got (loaded.cairn)
static failure why;

#define ENV(...) ((char *[]){__VA_ARGS__, NULL})

static inline int load(const char *name, const char *text, char *const *environment) {
  return settings_parse(&got, &MAPL_DIALECT, name, text, strlen(text), environment, &why);
}

static inline int yaml(const char *text) { return load("cairn.yaml", text, NULL); }
static inline int rc(const char *text) { return load("model.rc", text, NULL); }

#define OK(call)                                                                                   \
  do {                                                                                             \
    if (call) fail_msg("%s", why.message);                                                         \
  } while (0)

#define CONTAINS(text, part)                                                                       \
  do {                                                                                             \
    if (!strstr(text, part)) fail_msg("\"%s\" is not in: %s", part, text);                         \
  } while (0)

#define REFUSED(call, part)                                                                        \
  do {                                                                                             \
    if ((call) != CAIRN_ERR_SETTING) fail_msg("not refused with \"%s\"", part);                    \
    CONTAINS(why.message, part);                                                                   \
  } while (0)

/* The schedule as text, such as "10 steps; 21600 s from 2019-07-01 00:00:00; ". */
static inline const char *marks(void) {
  static char text[4096];
  char *out = text;
  *out = '\0';
  for (int i = 0; i < MIN(got.schedule.count, 32); i++) {
    const interval *every = &got.schedule.intervals[i];
    const cairn_clock *from = &every->origin;
    out += sprintf(out, "%lld %s", (long long)every->count,
                   (const char *[]){"steps", "s", "months", "wall"}[every->unit]);
    if (from->month)
      out += sprintf(out, " from %04d-%02d-%02d %02d:%02d:%02d", from->year, from->month, from->day,
                     from->hour, from->minute, from->second);
    out = stpcpy(out, "; ");
  }
  return text;
}

/* Everything in `got` that a file's form must not change. The caller frees it, and what the next
 * four give. */
static inline char *summary(void) {
  const mapl_settings *mapl = &loaded;
  int rc_length = (int)strlen(mapl->cairn.rc.text);
  while (rc_length && mapl->cairn.rc.text[rc_length - 1] == '\n') rc_length--;
  return text_format(
      "%d %d %d %d %lld %lld|%s|%s|%lld %lld %d %d %d|%s|"
      "%g %g %llx %d %d|%s|%s|%s|%d %d %d %d %d|%.*s",
      got.writers.count, got.writers.unit, got.inline_writers.count, got.inline_writers.unit,
      (long long)got.writer_memory, (long long)got.snapshot_memory, got.directory, got.start_from,
      (long long)got.keep, (long long)got.keep_every.count, got.overwrite, got.allow_narrowing,
      got.schedule.calendar, marks(), got.walltime, got.timeout, (unsigned long long)got.signals,
      got.return_errors, got.log, got.stop_file, got.stats_file, got.trace_file, mapl->keys,
      mapl->model_ranks, mapl->server_nodes, mapl->enabled, mapl->offset_count, rc_length,
      mapl->cairn.rc.text);
}

static inline char *read_text(const char *directory, const char *name) {
  char *path = text_format("%s/%s", directory, name), *text = NEW(char, SETTINGS_FILE_LIMIT);
  FILE *file = fopen(path, "r");
  size_t size = file ? fread(text, 1, SETTINGS_FILE_LIMIT - 1, file) : 0;
  if (file) fclose(file);
  if (!size) fail_msg("cannot read %s", path);
  free(path);
  return text;
}

static inline char *read_from_project(const char *name) {
  char root[] = __FILE__;
  strcpy(strrchr(root, '/'), "/../..");
  return read_text(root, name);
}

/* Frees `text`. */
static inline char *replace(char *text, const char *from, const char *to) {
  char *result = NEW(char, strlen(text) * (strlen(to) + 1) + 1), *out = result;
  const char *at = text;
  for (const char *next; (next = strstr(at, from)); at = next + strlen(from))
    out = stpcpy(mempcpy(out, at, (size_t)(next - at)), to);
  strcpy(out, at);
  free(text);
  return result;
}

static inline char *repeat(const char *start, const char *piece, int count) {
  char *text = NEW(char, strlen(start) + strlen(piece) * (size_t)count + 1);
  for (char *out = stpcpy(text, start); count > 0; count--) out = stpcpy(out, piece);
  return text;
}

/* The ways people save a file must not change what it says. */
static inline void check_saved_forms(const char *name, const char *clean) {
  static const char *const edits[][2] = {{"\n", "\r\n"},  {"\n", "\r"},  {"\n", " \t \n"},
                                         {": ", ":\t"},   {"- ", "-\t"}, {": ", ":\xc2\xa0"},
                                         {"\n  ", "\n\t"}};
  OK(load(name, clean, NULL));
  char *expected = summary();
  for (int i = 0; i < LENGTH(edits) + 2; i++) {
    char *text = i < LENGTH(edits)    ? replace(text_copy(clean), edits[i][0], edits[i][1])
                 : i == LENGTH(edits) ? text_format("%.*s", (int)strlen(clean) - 1, clean)
                                      : text_format("\xef\xbb\xbf%s", clean);
    OK(load(name, text, NULL));
    char *found = summary();
    assert_string_equal(found, expected);
    free(found);
    free(text);
  }
  free(expected);
}

/* A job of `ranks`, with `per_node` on each node. Yields a letter for each rank's role, or NULL. */
static inline const char *resolve(int ranks, int per_node) {
  enum { MOST = 256 };
  static char letters[MOST];
  int node[MOST] = {0}, counts[ROLE_COUNT] = {0};
  rank_role roles[MOST];
  mapl_census census;
  for (int rank = 0; rank < ranks; rank++) node[rank] = rank - rank % per_node;
  if (mapl_resolve(&got, ranks, node, roles, &census, &why)) return NULL;
  for (int rank = 0; rank < ranks; rank++) {
    letters[rank] = "mwes."[roles[rank]];
    counts[roles[rank]]++;
  }
  letters[ranks] = '\0';
  assert_memory_equal(counts, census.ranks, sizeof counts);
  return letters;
}

#endif
