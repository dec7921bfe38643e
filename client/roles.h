/* Who computes and who writes. Rank 0 works it out from the settings, the adapter and the nodes,
 * and tells the others no more than they need. */
#ifndef CLIENT_ROLES_H
#define CLIENT_ROLES_H

#include "client/cairn.h"

/* Collective over all ranks. Shares rank 0's settings, or its error in io->errors.last, chooses the
 * adapter and forms the two teams. A rank that is in neither has no network afterwards. */
int roles_assign(cairn_io *io);

#endif
