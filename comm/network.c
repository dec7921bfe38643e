#include "comm/network.h"

#include "comm/transport.h"
#include "common/system.h"

#include <limits.h>
#include <stdlib.h>

void network_open(network *net, MPI_Comm world) {
  *net = (network){.compute.index = -1, .writers.index = -1, .writers_comm = MPI_COMM_NULL};
  MPI_Comm_dup(world, &net->data);
  /* MPI's results go unchecked, whatever handler the model has chosen for itself. */
  MPI_Comm_set_errhandler(net->data, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_dup(net->data, &net->control.comm);
  MPI_Comm_rank(net->data, &net->rank);
  MPI_Comm_size(net->data, &net->size);
  net->watchdog.control = &net->control;
}

/* They come up a binomial tree, where MPI_Gather might have rank 0 hear from all. */
rank_place *network_gather_places(const network *net, bool serves) {
  rank_place *all = duplicate(&(rank_place){net->rank, serves}, sizeof *all);
  MPI_Comm node;
  MPI_Comm_split_type(net->data, MPI_COMM_TYPE_SHARED, net->rank, MPI_INFO_NULL, &node);
  MPI_Bcast(&all->node, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  int known = 1, step = 1;
  for (; step < net->size && !(net->rank & step); step *= 2) {
    int more = MIN(step, net->size - net->rank - step);
    if (more <= 0) continue;
    all = reallocate(all, (known + more) * sizeof *all);
    MPI_Recv(all + known, more, MPI_2INT, net->rank + step, AT_START_UP, net->data,
             MPI_STATUS_IGNORE);
    known += more;
  }
  if (net->rank) MPI_Send(all, known, MPI_2INT, net->rank - step, AT_START_UP, net->data);
  return all;
}

void network_broadcast(const network *net, void *bytes, size_t size) {
  MPI_Bcast(bytes, (int)size, MPI_BYTE, 0, net->data);
}

int network_share_failure(const network *net, failure *why) {
  int failed = why->code ? net->rank : INT_MAX;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, net->data);
  if (failed != INT_MAX) MPI_Bcast(why, sizeof *why, MPI_BYTE, failed, net->data);
  return why->code;
}

MPI_Comm comm_of_members(MPI_Comm comm, bool is_member) {
  MPI_Comm members;
  int rank;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_split(comm, is_member ? 0 : MPI_UNDEFINED, rank, &members);
  return members;
}

void comm_free(MPI_Comm *comm) {
  if (*comm != MPI_COMM_NULL) MPI_Comm_free(comm);
}

void network_shrink(network *net, bool stays) {
  MPI_Comm rest = comm_of_members(net->data, stays);
  timeouts limits = net->watchdog.limits;
  int rank = net->rank;
  network_close(net);
  *net = (network){.rank = rank, .compute.index = -1, .writers.index = -1, .data = MPI_COMM_NULL};
  if (stays) network_open(net, rest);
  net->watchdog.limits = limits;
  comm_free(&rest);
}

void network_form_teams(network *net, int *writers, int writer_count, bool dedicated,
                        bool crowded) {
  int before = 0;
  while (before < writer_count && writers[before] < net->rank) before++;
  bool writes = before < writer_count && writers[before] == net->rank;
  net->writers = (team){.count = writer_count, .ranks = writers, .index = writes ? before : -1};
  net->compute = dedicated ? (team){.count = net->size - writer_count,
                                    .index = writes ? -1 : net->rank - before}
                           : (team){.count = net->size, .index = net->rank};
  const team nobody = {0};
  team_find_neighbours(&net->writers, &nobody);
  team_find_neighbours(&net->compute, dedicated ? &net->writers : &nobody);
  if (crowded) wakeups_open(&net->control.wakeups, net->data, writes ? 0 : net->compute.count);
  net->writers_comm = comm_of_members(net->data, writes);
}

bool network_receive(network *net, control_message *out) {
  while (channel_receive(&net->control, out)) {
    if (out->kind > NUDGE) return true;
    watchdog_receive(&net->watchdog, out);
    blob_free(&out->body);
  }
  return false;
}

/* A rank that has not taken a message can be named. One that stops in the barrier cannot. */
static _Noreturn void give_up_closing(const network *net) {
  int silent = net->watchdog.unanswered_count ? net->watchdog.unanswered[0].rank
               : net->control.sends.count     ? net->control.sends.notes[0].rank
                                              : -1;
  failure why;
  failure_set(&why, CAIRN_ERR_IO,
              "timeout: %s has stopped in cairn_finalize. Every file is durable; check the nodes",
              silent < 0 ? "a rank" : text_format("rank %d", silent));
  abort_all(&why);
}

static void poll_while_closing(network *net, backoff *wait, int64_t since) {
  control_message stray;
  while (network_receive(net, &stray)) blob_free(&stray.body);
  if (watchdog_tick(&net->watchdog) && net->watchdog.period - since > PERIODS_IN_A_TIMEOUT)
    give_up_closing(net);
  sleep_for(backoff_seconds(wait, false, 2e-3));
}

void network_close(network *net) {
  channel *control = &net->control;
  backoff wait = backoff_start();
  int64_t since = net->watchdog.period;
  for (nudge_timer timer = {0}; !channel_flush(control) || net->watchdog.unanswered_count;
       poll_while_closing(net, &wait, since))
    if (control->sends.count) channel_nudge(control, control->sends.notes[0].rank, &timer);
  MPI_Request barrier;
  MPI_Ibarrier(net->data, &barrier);
  for (int passed = 0; !passed || !channel_flush(control); poll_while_closing(net, &wait, since))
    MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE);
  channel_close(control);
  comm_free(&net->writers_comm);
  MPI_Comm_free(&net->data);
  free(net->watchdog.unanswered);
  free(net->writers.ranks);
}
