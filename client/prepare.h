/* Makes a state's plan, within a collective call. No rank learns what all the others own: each
 * tells only its own writers, who check their bands and say what to send. */
#ifndef CLIENT_PREPARE_H
#define CLIENT_PREPARE_H

#include "client/state.h"

/* The writers' replies to this rank's claims, while a plan is made. */
typedef struct {
  blob *by_writer; /* each is a send_grant, or empty */
  int left;
} awaited_grants;

/* Prepares those of the states that any rank has changed. A first allreduce finds which. It also
 * totals *sum, to spare a write a second one. *planned tells whether there were any. */
int agree_and_prepare(cairn_io *io, model_state **states, int count, uint64_t *sum, bool *planned);
bool all_prepared(model_state *const *states, int count);

#endif
