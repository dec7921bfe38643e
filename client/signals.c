/* The library's only global state: a handler belongs to the whole process. */
#include "client/client.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { SIGNAL_LIMIT = 64 };

static atomic_uint caught[SIGNAL_LIMIT];
static atomic_int users[SIGNAL_LIMIT];
static struct sigaction displaced[SIGNAL_LIMIT];

static void on_signal(int number) {
  caught[number]++;
  if (displaced[number].sa_handler != SIG_DFL) displaced[number].sa_handler(number);
}

unsigned signals_caught(uint64_t among) {
  unsigned count = 0;
  for (; among; among &= among - 1) count += caught[__builtin_ctzll(among)];
  return count;
}

static void (*handler_of(int number))(int) {
  struct sigaction current;
  return sigaction(number, NULL, &current) ? SIG_ERR : current.sa_handler;
}

/* MPICH and the MPIs made from it take SIGUSR1 as they start. Such a handler is not the model's
 * choice, so Cairn's may go in front of it. */
static bool is_free(const struct sigaction *current) {
  void *address;
  Dl_info owner;
  memcpy(&address, &current->sa_handler, sizeof address);
  return current->sa_handler == SIG_DFL ||
         (!(current->sa_flags & SA_SIGINFO) && dladdr(address, &owner) &&
          strstr(owner.dli_fname, "/libmpi"));
}

static void take_if_free(int number) {
  struct sigaction current;
  if (sigaction(number, NULL, &current) || !is_free(&current)) return;
  displaced[number] = current;
  sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

uint64_t signals_install(uint64_t wanted, bool announce) {
  uint64_t installed = 0;
  for (int number = 1; number < SIGNAL_LIMIT; number++) {
    if (!(wanted >> number & 1)) continue;
    take_if_free(number);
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
      sigaction(number, &displaced[number], NULL);
}
