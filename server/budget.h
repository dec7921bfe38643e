/* How a writer spends its memory: up to 9/16 on three windows, a quarter on the disk threads' two
 * buffers each, and an eighth on what MPI receives before it is asked to. These are pure, since the
 * compute ranks and `cairn plan` must come to the same answers. */
#ifndef SERVER_BUDGET_H
#define SERVER_BUDGET_H

#include "common/plan.h"

/* How writers with this much memory each want a state cut. */
plan_options server_plan_options(const schema *state, int compute_count, int writer_count,
                                 int64_t memory);
/* How many sends each of its peers may have open to a writer. */
int server_credit(int64_t memory, int peer_count);
int server_disk_threads(int64_t memory);

#endif
