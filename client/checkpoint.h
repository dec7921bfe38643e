/* The calls on all states together. They make the checks that hold for any destination, and leave
 * the rest to that. */
#ifndef CLIENT_CHECKPOINT_H
#define CLIENT_CHECKPOINT_H

#include "client/state.h"

/* What cairn_checkpoint does within its call, and cairn_step when one is due. */
int checkpoint_write(cairn_io *io, const cairn_clock *now, bool by_model);

/* For the name of a call that takes every state. */
typedef struct {
  char text[NAME_LIMIT + 64];
} states_text;
states_text states_format(const cairn_io *io);

#endif
