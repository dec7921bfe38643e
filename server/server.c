#include "common/system.h"
#include "server/leader.h"
#include "server/writer.h"

#include <stdlib.h>

static void ring(void *own) { bell_ring(own); }

int server_start(server **out, network *net, const server_options *options, failure *why) {
  server *self = *out = NEW(server, 1);
  self->net = net;
  self->options = *options;
  self->transfer = transfer_new();
  if (net->writers.index == 0) self->leader = leader_new(self);
  TRY(pool_start(&self->pool, server_disk_threads(options->memory), why));
  if (network_bell(net)) pool_notify(self->pool, ring, network_bell(net));
  return CAIRN_OK;
}

void server_stop(server *self) {
  if (!self) return;
  pool_stop(self->pool);
  leader_free(self->leader);
  transfer_free(self->transfer);
  for (int n = 0; n < self->state_count; n++) {
    if (self->states[n]) writer_state_clear(self->states[n]);
    free(self->states[n]);
  }
  free(self->states);
  free(self);
}

writer_state *server_state(server *self, int number) {
  while (self->state_count <= number) *APPEND_POINTER(self->states, self->state_count) = NULL;
  if (!self->states[number]) self->states[number] = NEW(writer_state, 1);
  return self->states[number];
}

static void keep_claims(server *self, letter *arrived) {
  writer_state *state = server_state(self, (int)blob_get_int(&arrived->body));
  *APPEND(state->claims, state->claim_count) =
      (letter){.source = arrived->source, .body = blob_move(&arrived->body)};
}

void server_receive(server *self, letter *arrived) {
  if (arrived->kind == START || arrived->kind == STOP)
    post_to_children(&self->net->mail, &self->net->writers, arrived->kind, &arrived->body);
  switch (arrived->kind) {
  case CLAIMS: keep_claims(self, arrived); break;
  case START: job_start(self, &arrived->body); break;
  case DONE: job_child_done(self, &arrived->body); break;
  case RESERVED: staging_reserved(self, &arrived->body); break;
  case STOP:
    blob_get_failure(&arrived->body, &self->parting);
    self->stopped = true;
    break;
  default: leader_receive(self->leader, arrived);
  }
}

/* PnetCDF writes on this thread, which unlike those of the pool takes signals. */
static bool may_write_here(const server *self) {
  const job *work = self->jobs;
  while (work && !work->round.pending) work = work->next;
  return work != NULL;
}

bool server_progress(server *self) {
  bool collected = pool_collect(self->pool);
  if (!may_write_here(self)) return jobs_progress(self) || collected;
  sigset_t before = file_size_signal_block();
  bool moved = jobs_progress(self);
  file_size_signal_restore(&before);
  return moved || collected;
}

/* Under srun the writers would outlive a model that has exited, until the job's time is up. The
 * wait is for a model whose own exit handlers still call cairn_finalize. */
static void watch_exit(const server *self) {
  const watchdog *dog = &self->net->watchdog;
  if (!dog->heard_goodbye || dog->round - dog->goodbye_round <= ROUNDS_IN_A_TIMEOUT) return;
  failure why;
  failure_set(&why, CAIRN_ERR_USAGE,
              "timeout: compute rank %d has exited without cairn_finalize or MPI_Finalize; call "
              "one of them, or MPI_Abort, wherever the model ends",
              self->net->compute.first);
  abort_all(&why);
}

void server_watch(server *self) {
  network *net = self->net;
  for (int n = 0; self->jobs && n < team_child_count(&net->writers); n++)
    watchdog_expect(&net->watchdog, (awaited){net->writers.children[n], "writer", false},
                    "a checkpoint");
  watch_exit(self);
  const char *path = pool_stuck_on(self->pool);
  self->stuck_rounds = path ? self->stuck_rounds + 1 : 0;
  if (self->stuck_rounds < ROUNDS_IN_A_TIMEOUT) return;
  failure why;
  failure_set(&why, CAIRN_ERR_IO,
              "timeout: the disk has not responded for %g s, while writer rank %d waits on %s; "
              "check the filesystem, or raise timeout",
              net->watchdog.timeout, net->rank, path);
  abort_all(&why);
}

/* Some transports move data only while both ends poll, and show nothing for it until the end. */
void server_nap(server *self, pace *wait, bool moved) {
  double longest = transfer_is_waiting_on_mpi(self->transfer) ? 1e-3 : self->jobs ? 2e-3 : 5e-3;
  if (network_bell(self->net))
    network_nap(self->net, wait, moved, longest);
  else
    pool_nap(self->pool, pace_nap(wait, moved, longest));
}

int server_run(server *self, unsigned (*count_signals)(uint64_t), uint64_t among, failure *why) {
  unsigned signals = count_signals(among);
  for (pace wait = pace_start(); !self->stopped;) {
    bool moved = false;
    for (letter arrived; network_receive(self->net, &arrived); moved = true) {
      server_receive(self, &arrived);
      blob_free(&arrived.body);
    }
    moved |= server_progress(self);
    if (signals != count_signals(among)) {
      signals = count_signals(among);
      post_send(&self->net->mail, self->net->compute.first, SIGNAL, NULL);
    }
    post_flush(&self->net->mail);
    if (watchdog_tick(&self->net->watchdog)) server_watch(self);
    server_nap(self, &wait, moved);
  }
  *why = self->parting;
  return why->code;
}
