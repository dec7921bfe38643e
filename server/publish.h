/* The leader's part in writing. A publication is the files between two COMMITs: a set, a group or a
 * lone file. Each file is created, filled by the writers and completed on its own. The files of a
 * publication then appear together or not at all, and publications appear in the order of their
 * calls. */
#ifndef SERVER_PUBLISH_H
#define SERVER_PUBLISH_H

#include "comm/orders.h"
#include "server/leader.h"

/* It takes over the order's attributes. */
void publish_write(leader *self, write_order *order);
void publish_commit(leader *self, const commit_order *order);

#endif
