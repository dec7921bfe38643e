#include "comm/network.h"

#include "common/system.h"

#include <stdlib.h>
#include <string.h>

void network_open(network *net, MPI_Comm world) {
  *net = (network){.compute.index = -1, .writers.index = -1, .writers_comm = MPI_COMM_NULL};
  MPI_Comm_dup(world, &net->data);
  /* MPI's results go unchecked, whatever handler the model has chosen for itself. */
  MPI_Comm_set_errhandler(net->data, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_dup(net->data, &net->mail.comm);
  MPI_Comm_rank(net->data, &net->rank);
  net->watchdog.mail = &net->mail;
}

/* A team's n-th rank: from its own list, or else counting past those of another team. */
static int member(const team *own, const team *others, int n) {
  if (own->ranks) return own->ranks[n];
  for (int k = 0; k < others->count && others->ranks[k] <= n; k++) n++;
  return n;
}

static void find_neighbours(team *own, const team *others) {
  own->first = member(own, others, 0);
  if (own->index < 0) return;
  own->parent = member(own, others, (own->index - 1) / TREE_RADIX);
  for (int n = 0; n < team_child_count(own); n++)
    own->children[n] = member(own, others, own->index * TREE_RADIX + 1 + n);
}

void network_form_teams(network *net, int *writers, int writer_count, bool dedicated) {
  int size, before = 0;
  MPI_Comm_size(net->data, &size);
  while (before < writer_count && writers[before] < net->rank) before++;
  bool writes = before < writer_count && writers[before] == net->rank;
  net->writers = (team){.count = writer_count, .ranks = writers, .index = writes ? before : -1};
  net->compute =
      dedicated ? (team){.count = size - writer_count, .index = writes ? -1 : net->rank - before}
                : (team){.count = size, .index = net->rank};
  const team nobody = {0};
  find_neighbours(&net->writers, &nobody);
  find_neighbours(&net->compute, dedicated ? &net->writers : &nobody);
}

void network_hang_bells(network *net) {
  int size;
  MPI_Comm_size(net->data, &size);
  MPI_Aint bytes = net->rank ? 0 : size * (MPI_Aint)sizeof(bell);
  bell *all;
  /* A site may have chosen windows that cannot be shared, as Open MPI's osc=ucx does. */
  MPI_Comm_set_errhandler(net->data, MPI_ERRORS_RETURN);
  int refused =
      MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, net->data, &all, &net->bell_memory);
  MPI_Comm_set_errhandler(net->data, MPI_ERRORS_ARE_FATAL);
  if (refused) return;
  if (bytes) memset(all, 0, bytes); /* a ring that this wipes out only lengthens one nap */
  MPI_Win_shared_query(net->bell_memory, 0, &bytes, &(int){0}, &net->mail.bells);
}

/* Even with bells there are polls, since some transports move data only while both ends make them.
 * Their gaps double from each ring, and grow with the crowd, so that together they cost little. */
void network_nap(network *net, pace *wait, bool moved, double longest) {
  if (!network_bell(net)) {
    sleep_for(pace_nap(wait, moved, longest));
    return;
  }
  const double shortest = 500e-6, cheap_crowd = 16;
  if (net->writers.index < 0) longest *= MAX(net->compute.count / cheap_crowd, 1);
  double quiet = seconds_now() - wait->last_moved;
  if (moved || bell_wait(network_bell(net), MIN(MAX(quiet, shortest), longest)))
    *wait = pace_start();
}

bool network_receive(network *net, letter *out) {
  while (post_receive(&net->mail, out)) {
    if (out->kind > NUDGE) return true;
    if (out->kind != NUDGE) watchdog_receive(&net->watchdog, out);
    blob_free(&out->body);
  }
  return false;
}

/* A rank that has taken no letter is known. One that stops in the barrier is not. */
static _Noreturn void give_up_closing(const network *net) {
  int silent = net->watchdog.unanswered_count ? net->watchdog.unanswered[0].rank
               : net->mail.send_count         ? net->mail.sent[0].rank
                                              : -1;
  failure why;
  failure_set(&why, CAIRN_ERR_IO,
              "timeout: %s has stopped in cairn_finalize. Every file is durable; check the nodes",
              silent < 0 ? "a rank" : text_format("rank %d", silent));
  abort_all(&why);
}

static void linger(network *net, pace *wait, int64_t since) {
  letter stray;
  while (network_receive(net, &stray)) blob_free(&stray.body);
  if (watchdog_tick(&net->watchdog) && net->watchdog.round - since > ROUNDS_IN_A_TIMEOUT)
    give_up_closing(net);
  sleep_for(pace_nap(wait, false, 2e-3));
}

void network_close(network *net) {
  pace wait = pace_start();
  int64_t since = net->watchdog.round;
  for (nudger timer = {0}; !post_flush(&net->mail) || net->watchdog.unanswered_count;
       linger(net, &wait, since))
    if (net->mail.send_count) post_nudge(&net->mail, net->mail.sent[0].rank, &timer);
  MPI_Request barrier;
  MPI_Ibarrier(net->data, &barrier);
  for (int passed = 0; !passed || !post_flush(&net->mail); linger(net, &wait, since))
    MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE);
  if (net->mail.bells) MPI_Win_free(&net->bell_memory);
  post_free(&net->mail);
  if (net->writers_comm != MPI_COMM_NULL) MPI_Comm_free(&net->writers_comm);
  MPI_Comm_free(&net->data);
  free(net->watchdog.unanswered);
  free(net->writers.ranks);
}
