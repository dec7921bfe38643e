/* MAPL's entries for the tables of client/adapter.h. The layout is not among them, since
 * cairn_add_cube and cairn_add_tiles give it to a state. */
#ifndef ADAPTERS_MAPL_MAPL_H
#define ADAPTERS_MAPL_MAPL_H

#include "adapters/mapl/keys/keys.h"
#include "client/adapter.h"

int mapl_assign_roles(settings *chosen, const job_ranks *job, rank_role *roles, failure *why);
int mapl_check_model_size(const settings *chosen, int computing, int ranks, failure *why);

/* The files that MAPL's keys name. */
extern const destination MAPL_FILES;

#endif
