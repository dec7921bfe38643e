/* Who computes and who writes. Rank 0 works it out, from the settings and the nodes, and tells the
 * others only who the writers are. */
#include "adapters/mapl/mapl.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
  int size, node_count;
  int *node; /* of each rank, numbered by their lowest ranks */
} machine;

typedef struct {
  int node;   /* the lowest rank on it */
  int serves; /* it came by cairn_serve */
} arrival;

/* Gives rank 0 every rank's. They come up a binomial tree, where MPI_Gather might have that rank
 * hear from all. */
static arrival *gather_arrivals(const cairn_io *io, int size) {
  const network *net = &io->net;
  arrival *all = duplicate(&(arrival){net->rank, io->caller.only_serves}, sizeof *all);
  MPI_Comm node;
  MPI_Comm_split_type(net->data, MPI_COMM_TYPE_SHARED, net->rank, MPI_INFO_NULL, &node);
  MPI_Bcast(&all->node, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  int known = 1, step = 1;
  for (; step < size && !(net->rank & step); step *= 2) {
    int more = MIN(step, size - net->rank - step);
    if (more <= 0) continue;
    all = reallocate(all, (known + more) * sizeof *all);
    MPI_Recv(all + known, more, MPI_2INT, net->rank + step, TAG_ARRIVALS, net->data,
             MPI_STATUS_IGNORE);
    known += more;
  }
  if (net->rank) MPI_Send(all, known, MPI_2INT, net->rank - step, TAG_ARRIVALS, net->data);
  return all;
}

/* The ranks of cairn_serve are the writers, whatever the settings say. They may not come first,
 * because the first rank reads the settings, and only the model knows their path. */
static int count_serving(cairn_io *io, const arrival *all, int size, int *count) {
  int first = 0;
  while (first < size && !all[first].serves) first++;
  for (int r = first; r < size; r++) *count += all[r].serves;
  if (!*count) return CAIRN_OK;
  if (!first || first + *count < size)
    return FAIL(&io->last, CAIRN_ERR_USAGE,
                "`cairn serve` must follow a model, as in: mpirun -n 96 model : -n 2 cairn serve");
  io->settings.writers = (rank_share){*count, SHARE_RANKS};
  io->settings.mapl.writers_given = true;
  return CAIRN_OK;
}

/* Of the ranks that stay in the network, as they will be numbered there. */
static machine number_nodes(int size, const int *lowest, const mapl_role *roles) {
  machine all = {.node = NEW(int, size)};
  int *numbers = NEW(int, size); /* from 1 */
  for (int r = 0; r < size; r++) {
    if (mapl_role_leaves(roles[r])) continue;
    if (!numbers[lowest[r]]) numbers[lowest[r]] = ++all.node_count;
    all.node[all.size++] = numbers[lowest[r]] - 1;
  }
  free(numbers);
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

static int refuse(const machine *all, rank_share share, failure *why) {
  static const char *const units[] = {
      [SHARE_RANKS] = "", [SHARE_PER_NODE] = " per node", [SHARE_NODES] = " nodes"};
  return FAIL(why, CAIRN_ERR_SETTING,
              "writers: %d%s, out of %d ranks on %d node%s, leaves 0 to compute; start more ranks, "
              "or ask for fewer writers (with 0, the compute ranks write)",
              share.count, units[share.unit], all->size, all->node_count,
              all->node_count > 1 ? "s" : "");
}

/* What rank 0 decides. */
typedef struct {
  mapl_census census;
  int writer_count;
  bool crowded; /* one node, with fewer cores than ranks */
} casting;

static int list_writers(const settings *chosen, const machine *all, int *writers, int *count,
                        failure *why) {
  bool dedicated = chosen->writers.count > 0, *writes = NEW(bool, all->size);
  choose(all, dedicated ? chosen->writers : chosen->inline_writers, !dedicated, writes);
  for (int r = 0; r < all->size; r++)
    if (writes[r]) writers[(*count)++] = r;
  free(writes);
  int computing = all->size - (dedicated ? *count : 0), wanted = chosen->mapl.model_ranks;
  if (!computing) return refuse(all, chosen->writers, why);
  if (!wanted || wanted == computing) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              "MAPL's keys give the model %d ranks, but \"writers\" leaves it %d of %d; change the "
              "number of ranks",
              wanted, computing, all->size);
}

static int decide(cairn_io *io, int size, const arrival *arrivals, mapl_role *roles, int *writers,
                  casting *cast) {
  int serving = 0;
  TRY(count_serving(io, arrivals, size, &serving));
  int *lowest = NEW(int, size);
  for (int r = 0; r < size; r++) lowest[r] = arrivals[r].node;
  int code = mapl_cast(io, size, lowest, serving, roles, &cast->census);
  machine all = number_nodes(size, lowest, roles);
  if (!code) code = list_writers(&io->settings, &all, writers, &cast->writer_count, &io->last);
  cast->crowded = all.node_count == 1 && all.size > sysconf(_SC_NPROCESSORS_ONLN);
  free(all.node);
  free(lowest);
  return code;
}

/* Deciding also completes the settings, so they are shared only now. */
static int announce(cairn_io *io, casting *cast) {
  MPI_Comm everyone = io->net.data;
  MPI_Bcast(&io->last, sizeof io->last, MPI_BYTE, 0, everyone);
  MPI_Bcast(&io->settings, sizeof io->settings, MPI_BYTE, 0, everyone);
  MPI_Bcast(&io->mapl.names_files, sizeof io->mapl.names_files, MPI_BYTE, 0, everyone);
  MPI_Bcast(cast, sizeof *cast, MPI_BYTE, 0, everyone);
  watch_as_set(&io->net.watchdog, &io->settings);
  return io->last.code;
}

/* Frees the list, unless the network takes it over. */
static void take_places(cairn_io *io, const casting *cast, const mapl_role *roles, int *writers) {
  network *net = &io->net;
  writers = reallocate(writers, cast->writer_count * sizeof(int));
  MPI_Bcast(writers, cast->writer_count, MPI_INT, 0, net->data);
  mapl_take_roles(io, &cast->census, roles);
  if (net->data == MPI_COMM_NULL) {
    free(writers);
    return;
  }
  network_form_teams(net, writers, cast->writer_count, !is_inline(io));
  if (cast->crowded) network_hang_bells(net);
}

int roles_assign(cairn_io *io) {
  int size;
  MPI_Comm_size(io->net.data, &size);
  bool decides = io->net.rank == 0 && !io->last.code;
  arrival *arrivals = gather_arrivals(io, size);
  int *writers = NEW(int, decides ? size : 0);
  mapl_role *roles = NEW(mapl_role, decides ? size : 0);
  casting cast = {0};
  if (decides) io->last.code = decide(io, size, arrivals, roles, writers, &cast);
  if (!io->last.code) io->last.message[0] = '\0';
  if (announce(io, &cast))
    free(writers);
  else
    take_places(io, &cast, roles, writers);
  free(roles);
  free(arrivals);
  return io->last.code;
}
