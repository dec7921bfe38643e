/* Sends and receives the messages of a compute rank's flows, strictly in order, as the writers'
 * credit and the room in each buffer allow. It borrows a flow until that is no longer `queued`. */
#ifndef CLIENT_MOVER_H
#define CLIENT_MOVER_H

#include "client/flow.h"

typedef struct {
  network *net;
  transport transport;
  flow *first, *last;
  int *open_sends; /* by writer */
  nudge_timer nudges;
} mover;

mover mover_start(network *net);
void mover_free(mover *self);

void mover_add(mover *self, flow *messages);
/* Returns whether anything moved. It touches the model's arrays only for a read, or for a write
 * that is not yet all packed. */
bool mover_progress(mover *self);

#endif
