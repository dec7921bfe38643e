/* Who computes and who writes. Every rank works it out alike, from the settings and the nodes. */
#include "client/mapl.h"

#include <stdlib.h>

typedef struct {
  int size, node_count;
  int *node; /* of each rank, numbered by their lowest ranks */
} machine;

static machine find_nodes(const network *net) {
  machine all = {0};
  MPI_Comm node;
  int lowest = net->rank;
  MPI_Comm_size(net->data, &all.size);
  MPI_Comm_split_type(net->data, MPI_COMM_TYPE_SHARED, net->rank, MPI_INFO_NULL, &node);
  MPI_Bcast(&lowest, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  all.node = NEW(int, all.size);
  MPI_Allgather(&lowest, 1, MPI_INT, all.node, 1, MPI_INT, net->data);
  for (int r = 0; r < all.size; r++)
    all.node[r] = all.node[r] == r ? all.node_count++ : all.node[all.node[r]];
  return all;
}

/* Writer ranks are the last ones, so that the model keeps its numbering. Inline writers are spread
 * evenly, so that they share the network. */
static void choose(const machine *all, rank_share share, bool spread_evenly, bool *chosen) {
  int *taken = NEW(int, all->node_count);
  for (int r = all->size - 1; r >= 0; r--) {
    if (share.unit == SHARE_PER_NODE)
      chosen[r] = taken[all->node[r]]++ < share.count;
    else if (share.unit == SHARE_NODES)
      chosen[r] = all->node[r] >= all->node_count - share.count;
    else if (spread_evenly)
      chosen[r] = (int64_t)r * share.count % all->size < share.count;
    else
      chosen[r] = r >= all->size - share.count;
  }
  free(taken);
}

static void join(team *members, int rank, int self) {
  if (rank == self) members->index = members->count;
  *APPEND(members->ranks, members->count) = rank;
}

static int refuse(const machine *all, rank_share share, failure *why) {
  static const char *const units[] = {
      [SHARE_RANKS] = "", [SHARE_PER_NODE] = " per node", [SHARE_NODES] = " nodes"};
  return FAIL(why, CAIRN_ERR_SETTING,
              "writers: %d%s, out of %d ranks on %d node%s, leaves 0 to compute; start more ranks, "
              "or ask for fewer writers (with 0, the compute ranks write)",
              share.count, units[share.unit], all->size, all->node_count,
              all->node_count > 1 ? "s" : "");
}

static int form_teams(network *net, const settings *chosen, const machine *all, failure *why) {
  bool dedicated = chosen->writers.count > 0, *writes = NEW(bool, all->size);
  choose(all, dedicated ? chosen->writers : chosen->inline_writers, !dedicated, writes);
  for (int r = 0; r < all->size; r++) {
    if (writes[r]) join(&net->writers, r, net->rank);
    if (!writes[r] || !dedicated) join(&net->compute, r, net->rank);
  }
  free(writes);
  if (!net->compute.count) return refuse(all, chosen->writers, why);
  int wanted = chosen->mapl.model_ranks;
  if (!wanted || wanted == net->compute.count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              "MAPL's keys give the model %d ranks, but \"writers\" leaves it %d of %d; change the "
              "number of ranks",
              wanted, net->compute.count, all->size);
}

int roles_assign(cairn_io *io) {
  machine all = find_nodes(&io->net);
  bool some_left = false;
  int code = mapl_take_roles(io, all.size, all.node, &some_left);
  if (!code && io->net.data != MPI_COMM_NULL) {
    if (some_left) {
      free(all.node);
      all = find_nodes(&io->net);
    }
    code = form_teams(&io->net, &io->settings, &all, &io->last);
  }
  free(all.node);
  return code;
}
