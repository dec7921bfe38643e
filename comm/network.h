/* A rank's place among the others, and its means of reaching them. An instance of Cairn has one.
 * Ranks are numbered as in the communicator given to cairn_init, as they are in every message to
 * the user. */
#ifndef COMM_NETWORK_H
#define COMM_NETWORK_H

#include "comm/watchdog.h"

typedef struct {
  int rank, size;
  team compute, writers;
  MPI_Comm data;         /* MPI_COMM_NULL on a rank that has left */
  MPI_Comm writers_comm; /* only for PnetCDF; MPI_COMM_NULL on other ranks */
  channel control;
  watchdog watchdog;
} network;

static inline int network_root(const network *net) { return net->compute.first; }
static inline int network_leader(const network *net) { return net->writers.first; }

/* ---- Starting. These are collective, and block. ---- */

/* Cairn talks on copies of world. The teams are formed afterwards. */
void network_open(network *net, MPI_Comm world);

typedef struct {
  int node;   /* the lowest rank on it */
  int serves; /* whether it came by cairn_serve */
} rank_place;
/* Gives rank 0 every rank's. The caller frees the result on each rank. */
rank_place *network_gather_places(const network *net, bool serves);

/* From rank 0. */
void network_broadcast(const network *net, void *bytes, size_t size);
/* Gives every rank the failure of the lowest rank that has one, and returns its code. */
int network_share_failure(const network *net, failure *why);

/* A communicator of the ranks of `comm` that are members, in their order; or MPI_COMM_NULL. */
MPI_Comm comm_of_members(MPI_Comm comm, bool is_member);
/* It may be MPI_COMM_NULL. */
void comm_free(MPI_Comm *comm);

/* The ranks that do not stay leave the network, and the others are numbered anew. */
void network_shrink(network *net, bool stays);

/* Takes over the list, which is rising. Writers that are not dedicated compute as well. `crowded`
 * is whether the job is on one node, with more ranks than cores. */
void network_form_teams(network *net, int *writers, int writer_count, bool dedicated, bool crowded);

/* ---- Running ---- */

/* The next control message that is not comm/'s own. The caller frees its body. */
bool network_receive(network *net, control_message *out);

/* Collective. No rank leaves until all have arrived and no message is under way. */
void network_close(network *net);

#endif
