#include "common/system.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

static void *do_nothing(void *unused) { return unused; }

static rlim_t mapped_bytes(void) {
  unsigned long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  assert_int_equal(fscanf(file, "%lu", &pages), 1);
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
}

static void a_thread_with_no_room_for_its_stack_names_the_limit_on_memory(void **state) {
  (void)state;
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  skip(); /* a sanitizer ends the program when it cannot map its own memory */
#endif
  struct rlimit before;
  getrlimit(RLIMIT_AS, &before);
  setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + 65536, before.rlim_max});
  pthread_t thread;
  failure why;
  int code = thread_start(&thread, do_nothing, NULL, &why);
  setrlimit(RLIMIT_AS, &before);
  assert_int_equal(code, CAIRN_ERR_MEMORY);
  assert_non_null(strstr(why.message, "ulimit -v"));
  assert_null(strstr(why.message, "ulimit -u"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_thread_with_no_room_for_its_stack_names_the_limit_on_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
