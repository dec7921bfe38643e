/* Catches the signals that ask for a checkpoint and a stop. Its state is global, since a handler
 * belongs to the whole process. In a set of signals, bit n stands for signal n. */
#ifndef CLIENT_SIGNALS_H
#define CLIENT_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* Returns those that it could take, which the caller gives back to signals_remove. */
uint64_t signals_install(uint64_t wanted, bool announce);
void signals_remove(uint64_t installed);
/* How many of these have come since the process began. */
unsigned signals_caught(uint64_t among);

#endif
