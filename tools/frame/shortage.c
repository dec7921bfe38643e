#include "tools/frame/shortage.h"

#include "common/memory.h"
#include "tools/command.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static const int CRASHES[] = {SIGABRT, SIGSEGV};
static struct sigaction earlier[LENGTH(CRASHES)];

static void on_crash(int number) {
  static const char message[] =
      "cairn: out of memory; give the command more, or raise its limit (ulimit -v)\n";
  if (errno == ENOMEM || !memory_is_free(MIB)) {
    while (write(STDERR_FILENO, message, sizeof message - 1) < 0 && errno == EINTR) continue;
    _exit(TROUBLE);
  }
  for (int n = 0; n < LENGTH(CRASHES); n++) sigaction(CRASHES[n], &earlier[n], NULL);
  raise(number);
}

static void end_in_trouble(int code) {
  (void)code;
  _exit(TROUBLE);
}

void shortage_watch(void) {
  abort_relay_from_this_thread(end_in_trouble);
  /* The stack itself may be what could not grow. */
  static char stack[64 * 1024];
  stack_t present;
  if (!sigaltstack(NULL, &present) && (present.ss_flags & SS_DISABLE))
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
  for (int n = 0; n < LENGTH(CRASHES); n++) sigaction(CRASHES[n], &action, &earlier[n]);
}
