#include "client/signals.h"

#include "common/failure.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { SIGNAL_LIMIT = 64 };

static atomic_uint caught[SIGNAL_LIMIT];
static atomic_int users[SIGNAL_LIMIT];
static struct sigaction displaced[SIGNAL_LIMIT];

static void on_signal(int number) { caught[number]++; }

static void on_signal_shared_with_mpi(int number) {
  on_signal(number);
  displaced[number].sa_handler(number);
}

unsigned signals_caught(uint64_t among) {
  unsigned count = 0;
  for (; among; among &= among - 1) count += caught[__builtin_ctzll(among)];
  return count;
}

static bool is_ours(int number) {
  struct sigaction current;
  return !sigaction(number, NULL, &current) &&
         (current.sa_handler == on_signal || current.sa_handler == on_signal_shared_with_mpi);
}

static bool is_handled_by(const struct sigaction *current, const char *library) {
  void *address;
  Dl_info owner;
  if (current->sa_handler == SIG_DFL || (current->sa_flags & SA_SIGINFO)) return false;
  memcpy(&address, &current->sa_handler, sizeof address);
  return dladdr(address, &owner) && strstr(owner.dli_fname, library);
}

/* Some handlers are not the model's choice. MPICH and the MPIs made from it take SIGUSR1 as they
 * start, and must go on getting it. gfortran takes SIGXCPU and SIGQUIT, only to end the program. */
static void take_if_free(int number) {
  struct sigaction current, ours = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  if (sigaction(number, NULL, &current) || is_ours(number)) return;
  if (is_handled_by(&current, "/libmpi"))
    ours.sa_handler = on_signal_shared_with_mpi;
  else if (current.sa_handler != SIG_DFL && !is_handled_by(&current, "/libgfortran"))
    return;
  displaced[number] = current;
  sigaction(number, &ours, NULL);
}

uint64_t signals_install(uint64_t wanted, bool announce) {
  uint64_t installed = 0;
  for (int number = 1; number < SIGNAL_LIMIT; number++) {
    if (!(wanted >> number & 1)) continue;
    take_if_free(number);
    if (is_ours(number)) {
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
    if ((installed >> number & 1) && !--users[number] && is_ours(number))
      sigaction(number, &displaced[number], NULL);
}
