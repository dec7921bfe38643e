/* The library's only global state: a handler belongs to the whole process. */
#include "client/client.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { SIGNAL_LIMIT = 64 };

static atomic_uint caught;
static atomic_int users[SIGNAL_LIMIT];

static void on_signal(int number) {
  (void)number;
  caught++;
}

unsigned signals_caught(void) { return caught; }

static void (*handler_of(int number))(int) {
  struct sigaction current;
  return sigaction(number, NULL, &current) ? SIG_ERR : current.sa_handler;
}

uint64_t signals_install(uint64_t wanted, bool announce) {
  uint64_t installed = 0;
  for (int number = 1; number < SIGNAL_LIMIT; number++) {
    if (!(wanted >> number & 1)) continue;
    if (handler_of(number) == SIG_DFL)
      sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    if (handler_of(number) == on_signal) {
      users[number]++;
      installed |= UINT64_C(1) << number;
    } else if (announce) {
      say("the model handles or ignores signal %d (%s), so it will not cause a checkpoint; to use "
          "another, set signals",
          number, strsignal(number));
    }
  }
  return installed;
}

void signals_remove(uint64_t installed) {
  for (int number = 1; number < SIGNAL_LIMIT; number++)
    if ((installed >> number & 1) && !--users[number] && handler_of(number) == on_signal)
      sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}
