/* What the tests of the store share. Each runs in an empty directory, and a failure fills `why`. */
#ifndef TESTS_STORE_SUPPORT_H
#define TESTS_STORE_SUPPORT_H

#include "common/memory.h"
#include "store/paths.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **unused)
#define IN_SCRATCH(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)
#define OK(call)                                                                                   \
  do {                                                                                             \
    if (call) fail_msg("%s", why.message);                                                         \
  } while (0)

static failure why;

static inline int enter_scratch(void **path) {
  *path = text_format("%s/cairn-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  return !mkdtemp(*path) || chdir(*path);
}

static inline int leave_scratch(void **path) {
  int failed = chdir("/") || path_remove(*path, &why);
  free(*path);
  return failed;
}

static inline void write_text(const char *path, const char *text) {
  unlink(path);
  OK(file_store(path, text, (int64_t)strlen(text), &why));
}

/* The text lasts until the next call. */
static inline char *read_text(const char *path) {
  static char text[8192];
  FILE *file = fopen(path, "r");
  text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
  if (file) fclose(file);
  return text;
}

#endif
