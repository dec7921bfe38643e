#include "common/abort.h"

#include "common/system.h"

#include <stdlib.h>

static _Thread_local void (*own_relay)(int code);

void abort_relay_from_this_thread(void (*relay)(int code)) { own_relay = relay; }

/* For programs that are linked without MPI. In all others, the one in comm/process.c takes its
 * place. */
__attribute__((weak)) void abort_quietly(int code) {
  (void)code;
  abort();
}

void abort_all(const failure *why) {
  const double patience = 30;
  say("%s", why->message);
  if (!own_relay) abort_quietly(why->code);
  own_relay(why->code);
  sleep_through(patience);
  abort();
}
