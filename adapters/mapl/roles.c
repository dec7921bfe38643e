/* MAPL's keys for servers, applied to the job's ranks. */
#include "adapters/mapl/mapl.h"

#include <stdlib.h>
#include <string.h>

static void say_notes(const char *notes) {
  for (const char *end; (end = strchr(notes, '\n')); notes = end + 1)
    say("%.*s", (int)(end - notes), notes);
}

static void leave_out(cairn_io *io, bool stays) {
  network *net = &io->net;
  MPI_Comm rest;
  int rank = net->rank;
  MPI_Comm_split(net->data, stays ? 0 : MPI_UNDEFINED, rank, &rest);
  network_close(net);
  *net = (network){.rank = rank, .compute.index = -1, .writers.index = -1, .data = MPI_COMM_NULL};
  if (!stays) return;
  network_open(net, rest);
  watch_as_set(&net->watchdog, &io->settings);
  MPI_Comm_free(&rest);
}

static int check_serving(const mapl_role *roles, int ranks, int serving, failure *why) {
  for (int rank = ranks - serving; rank < ranks; rank++)
    if (roles[rank] != MAPL_WRITER && roles[rank] != MAPL_EITHER)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "rank %d runs `cairn serve`, but MAPL's keys do not make it a writer; start the "
                  "model on just its own ranks and its servers' nodes",
                  rank);
  return CAIRN_OK;
}

int mapl_cast(cairn_io *io, int ranks, const int *node, int serving, mapl_role *roles,
              mapl_census *census) {
  int code = mapl_resolve(&io->settings, ranks, node, roles, census, &io->last);
  say_notes(io->settings.mapl.notes);
  TRY(code);
  TRY(check_serving(roles, ranks, serving, &io->last));
  return mapl_choose_files(&io->settings, &io->mapl.names_files, &io->last);
}

/* The model's ranks are the first, so only the roles of the rest need telling. */
static mapl_role share_roles(const network *net, int model_ranks, const mapl_role *roles) {
  int size;
  MPI_Comm_size(net->data, &size);
  size_t bytes = (size - model_ranks) * sizeof *roles;
  mapl_role *rest = net->rank ? allocate(bytes, 1) : duplicate(roles + model_ranks, bytes);
  MPI_Bcast(rest, (int)bytes, MPI_BYTE, 0, net->data);
  mapl_role own = net->rank < model_ranks ? MAPL_MODEL : rest[net->rank - model_ranks];
  free(rest);
  return own;
}

void mapl_take_roles(cairn_io *io, const mapl_census *census, const mapl_role *roles) {
  if (!census->ranks[MAPL_SERVER] && !census->ranks[MAPL_IDLE]) return;
  mapl_role role = share_roles(&io->net, census->ranks[MAPL_MODEL], roles);
  if (census->ranks[MAPL_SERVER])
    MPI_Comm_split(io->net.data, role == MAPL_MODEL || role == MAPL_SERVER ? 0 : MPI_UNDEFINED,
                   io->net.rank, &io->mapl.with_servers);
  leave_out(io, !mapl_role_leaves(role));
}

MPI_Comm cairn_server_comm(const cairn_io *io) {
  return io ? io->mapl.with_servers : MPI_COMM_NULL;
}
