/* The first wait of cairn_init, before Cairn has a communicator of its own to watch on.
 *
 * A barrier shows that a rank is missing, but not which. Messages on the model's communicator would
 * tell, but the model could receive them. So they are sent only once the job is to end anyway: in a
 * roll call, each rank that is here tells its neighbours in a tree, and names one that is silent.
 */
#ifndef COMM_ARRIVAL_H
#define COMM_ARRIVAL_H

#include "comm/watchdog.h"

/* Returns once every rank of world has called it, or ends the job and names one that has not. Rank
 * 0 calls `find_limits` at once. It may be the missing one, so the others do so if they wait long.
 */
void arrival_await(MPI_Comm world, timeouts (*find_limits)(void *context), void *context);

#endif
