/* Tiles that several ranks or blocks hold. One copy is sent, so the others must be checked against
 * it. The state owns the list. */
#ifndef CLIENT_REPLICAS_H
#define CLIENT_REPLICAS_H

#include "client/state.h"

/* Local, once the writers have given the parts their weights. */
void replicas_find(model_state *state);
/* This rank's term of a sum that is 0 over all ranks if every replica agrees. */
uint64_t replicas_balance(const model_state *state);
/* Collective, once that sum is not 0: finds a field and two ranks for the error. */
int replicas_blame(cairn_io *io, model_state **states, int count);
/* Collective, after a read: passes on from the root the fields that every rank holds whole. */
int replicas_spread(model_state *state);

#endif
