#include "client/roles.h"

#include "client/instance.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  int size, node_count;
  int *node; /* of each rank, numbered by their lowest ranks */
} machine;

/* The ranks of cairn_serve are the writers, whatever the settings say. They may not come first,
 * because the first rank reads the settings, and only the model knows their path. */
static int count_serving(cairn_io *io, const rank_place *all, int size, int *count) {
  int first = 0;
  while (first < size && !all[first].serves) first++;
  for (int r = first; r < size; r++) *count += all[r].serves;
  if (!*count) return CAIRN_OK;
  if (!first || first + *count < size)
    return FAIL(&io->errors.last, CAIRN_ERR_USAGE,
                "`cairn serve` must follow a model, as in: mpirun -n 96 model : -n 2 cairn serve");
  io->settings->writers = (rank_share){*count, SHARE_RANKS};
  io->settings->writers_given = true;
  return CAIRN_OK;
}

static bool leaves(rank_role role) { return role == ROLE_OTHER_SERVER || role == ROLE_IDLE; }

/* Of the ranks that stay in the network, as they will be numbered there. */
static machine number_nodes(int size, const int *lowest, const rank_role *roles) {
  machine all = {.node = NEW(int, size)};
  int *numbers = NEW(int, size); /* from 1 */
  for (int r = 0; r < size; r++) {
    if (leaves(roles[r])) continue;
    if (!numbers[lowest[r]]) numbers[lowest[r]] = ++all.node_count;
    all.node[all.size++] = numbers[lowest[r]] - 1;
  }
  free(numbers);
  return all;
}

/* Writer ranks are the last ones, so that the model keeps its numbering. Inline writers are spread
 * evenly, so that they share the network. */
static void choose_writers(const machine *all, rank_share share, bool spread_evenly, bool *chosen) {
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

/* What rank 0 tells the others, besides the settings and two lists. */
typedef struct {
  int counts[ROLE_COUNT];
  int writer_count;
  bool crowded; /* one node, with fewer cores than ranks */
} role_summary;

static int list_writers(cairn_io *io, const machine *all, int *writers, int *count) {
  const settings *chosen = io->settings;
  bool dedicated = !is_inline(io), *writes = NEW(bool, all->size);
  choose_writers(all, dedicated ? chosen->writers : chosen->inline_writers, !dedicated, writes);
  for (int r = 0; r < all->size; r++)
    if (writes[r]) writers[(*count)++] = r;
  free(writes);
  int computing = all->size - (dedicated ? *count : 0);
  if (!computing) return refuse(all, chosen->writers, &io->errors.last);
  if (!io->adapter.check_model_size) return CAIRN_OK;
  return io->adapter.check_model_size(chosen, computing, all->size, &io->errors.last);
}

static int ask_adapter(cairn_io *io, const job_ranks *job, rank_role *roles) {
  int code = CAIRN_OK;
  io->adapter = choose_adapter(io->settings);
  for (int r = 0; r < job->count; r++) roles[r] = ROLE_EITHER;
  if (io->adapter.assign_roles)
    code = io->adapter.assign_roles(io->settings, job, roles, &io->errors.last);
  for (const char *note = io->settings->notes, *end; (end = strchr(note, '\n')); note = end + 1)
    say("%.*s", (int)(end - note), note);
  return code;
}

static int decide(cairn_io *io, const rank_place *places, rank_role *roles, int *writers,
                  role_summary *summary) {
  int size = io->net.size, serving = 0;
  TRY(count_serving(io, places, size, &serving));
  int *lowest = NEW(int, size);
  for (int r = 0; r < size; r++) lowest[r] = places[r].node;
  int code = ask_adapter(io, &(job_ranks){size, lowest, serving}, roles);
  for (int r = 0; r < size; r++) summary->counts[roles[r]]++;
  machine all = number_nodes(size, lowest, roles);
  if (!code) code = list_writers(io, &all, writers, &summary->writer_count);
  summary->crowded = all.node_count == 1 && all.size > sysconf(_SC_NPROCESSORS_ONLN);
  free(all.node);
  free(lowest);
  return code;
}

/* Deciding also completes the settings, so they are shared only now. */
static int announce(cairn_io *io, role_summary *summary) {
  network_broadcast(&io->net, &io->errors.last, sizeof io->errors.last);
  network_broadcast(&io->net, io->settings, choose_dialect()->size);
  network_broadcast(&io->net, summary, sizeof *summary);
  io->adapter = choose_adapter(io->settings);
  io->net.watchdog.limits = (timeouts){io->settings->timeout, io->settings->compute_timeout};
  return io->errors.last.code;
}

/* The model's ranks are the first, so only the roles of the rest need telling. */
static rank_role share_roles(const network *net, int model_ranks, const rank_role *roles) {
  size_t bytes = (net->size - model_ranks) * sizeof *roles;
  rank_role *rest = net->rank ? allocate(bytes, 1) : duplicate(roles + model_ranks, bytes);
  network_broadcast(net, rest, bytes);
  rank_role own = net->rank < model_ranks ? ROLE_MODEL : rest[net->rank - model_ranks];
  free(rest);
  return own;
}

static void let_others_leave(cairn_io *io, const int *counts, const rank_role *roles) {
  if (!counts[ROLE_OTHER_SERVER] && !counts[ROLE_IDLE]) return;
  rank_role role = share_roles(&io->net, counts[ROLE_MODEL], roles);
  if (counts[ROLE_OTHER_SERVER])
    io->with_servers =
        comm_of_members(io->net.data, role == ROLE_MODEL || role == ROLE_OTHER_SERVER);
  network_shrink(&io->net, !leaves(role));
}

/* Takes over the list of writers. */
static void form_teams(cairn_io *io, const role_summary *summary, const rank_role *roles,
                       int *writers) {
  network *net = &io->net;
  writers = reallocate(writers, summary->writer_count * sizeof(int));
  network_broadcast(net, writers, summary->writer_count * sizeof(int));
  let_others_leave(io, summary->counts, roles);
  if (net->data == MPI_COMM_NULL)
    free(writers);
  else
    network_form_teams(net, writers, summary->writer_count, !is_inline(io), summary->crowded);
}

int roles_assign(cairn_io *io) {
  failure *why = &io->errors.last;
  bool decides = io->net.rank == 0 && !why->code;
  rank_place *places = network_gather_places(&io->net, io->caller.only_serves);
  int *writers = NEW(int, decides ? io->net.size : 0);
  rank_role *roles = NEW(rank_role, decides ? io->net.size : 0);
  role_summary summary = {0};
  if (decides) why->code = decide(io, places, roles, writers, &summary);
  if (!why->code) why->message[0] = '\0';
  if (announce(io, &summary))
    free(writers);
  else
    form_teams(io, &summary, roles, writers);
  free(roles);
  free(places);
  return why->code;
}

MPI_Comm cairn_server_comm(const cairn_io *io) { return io ? io->with_servers : MPI_COMM_NULL; }
