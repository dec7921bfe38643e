#include "server/server.h"

#include "server/compressed.h"
#include "server/job_kinds.h"
#include "server/publish.h"
#include "server/query.h"

#include <stdlib.h>

struct server {
  writer_context writer;
  job_queue jobs;
  window_ring ring;
  leader *leader; /* NULL on the other writers */
  int stuck_periods;
  bool stopped;
  failure stop_reason;
};

static void wake_self(void *shared) { wakeups_wake(shared, ((wakeups *)shared)->rank); }

int server_start(server **out, network *net, const server_options *options, failure *why) {
  server *self = *out = NEW(server, 1);
  self->writer.net = net;
  self->ring.transport = transport_open(net);
  self->writer.options = *options;
  if (net->writers.index == 0) self->leader = leader_new(&self->writer);
  TRY(pool_start(&self->writer.pool, server_disk_threads(options->memory), why));
  pool_notify(self->writer.pool, wake_self, &net->control.wakeups);
  return CAIRN_OK;
}

void server_stop(server *self) {
  if (!self) return;
  pool_stop(self->writer.pool);
  leader_free(self->leader);
  window_ring_free(&self->ring);
  writer_free_states(&self->writer);
  free(self);
}

/* ---- Control messages ---- */

static void start_job(server *self, job_start order) {
  static job *(*const makers[])(writer_context *, job_start *) = {
      [PLANNING] = plan_job_new, [WRITING] = write_job_new, [READING] = read_job_new};
  job_queue_add(&self->jobs, makers[order.kind](&self->writer, &order));
}

static void receive_as_leader(leader *self, control_message *arrived) {
  blob *body = &arrived->body;
  if (arrived->kind == ALL_DONE) {
    job_report report = job_report_unpack(body);
    dispatch_finish(&self->jobs, &report);
  } else if (arrived->kind == RESERVE) {
    dispatch_reserve(&self->jobs, space_request_unpack(body));
  } else if (arrived->kind == WRITE) {
    write_order order = write_order_unpack(body);
    publish_write(self, &order);
  } else if (arrived->kind == COMMIT) {
    commit_order order = commit_order_unpack(body);
    publish_commit(self, &order);
  } else {
    query_start(self, arrived);
  }
}

void server_receive(server *self, control_message *arrived) {
  network *net = self->writer.net;
  blob *body = &arrived->body;
  if ((arrived->kind == START || arrived->kind == STOP) && team_child_count(&net->writers))
    channel_send_to_children(&net->control, &net->writers, arrived->kind, blob_copy(body));
  if (arrived->kind == CLAIMS) {
    plan_job_keep_claims(&self->writer, arrived);
  } else if (arrived->kind == START) {
    start_job(self, job_start_unpack(body));
  } else if (arrived->kind == DONE) {
    job_report report = job_report_unpack(body);
    job_queue_add_report(&self->jobs, &report);
  } else if (arrived->kind == RESERVED) {
    space_grant grant = space_grant_unpack(body);
    compressed_write(&self->ring, &grant);
  } else if (arrived->kind == STOP) {
    self->stop_reason = stop_order_unpack(body).why;
    self->stopped = true;
  } else {
    receive_as_leader(self->leader, arrived);
  }
}

bool server_progress(server *self) {
  bool collected = pool_collect(self->writer.pool);
  return job_queue_progress(&self->jobs, &self->ring) || collected;
}

/* ---- Waiting ---- */

/* Under srun the writers would outlive a model that has exited, until the job's time is up. */
static void watch_for_exit(const network *net) {
  if (!watchdog_has_lost_a_rank(&net->watchdog)) return;
  failure why;
  failure_set(&why, CAIRN_ERR_USAGE,
              "timeout: compute rank %d has exited without cairn_finalize or MPI_Finalize; call "
              "one of them, or MPI_Abort, wherever the model ends",
              network_root(net));
  abort_all(&why);
}

static void watch_disk(server *self) {
  const network *net = self->writer.net;
  const char *path = pool_stuck_on(self->writer.pool);
  self->stuck_periods = path ? self->stuck_periods + 1 : 0;
  if (self->stuck_periods < PERIODS_IN_A_TIMEOUT) return;
  failure why;
  failure_set(&why, CAIRN_ERR_IO,
              "timeout: the disk has not responded for %g s, while writer rank %d waits on %s; "
              "check the filesystem, or raise timeout",
              net->watchdog.limits.usual, net->rank, path);
  abort_all(&why);
}

void server_watch(server *self) {
  network *net = self->writer.net;
  for (int n = 0; self->jobs.first && n < team_child_count(&net->writers); n++)
    watchdog_expect(&net->watchdog, (awaited){net->writers.children[n], "writer", false},
                    "a checkpoint");
  watch_for_exit(net);
  watch_disk(self);
}

/* Some MPIs move data only while both ends poll, and show nothing for it until the end.
 * Either kind of sleep ends when a thread finishes a task. */
void server_sleep(server *self, backoff *wait, bool moved) {
  const wakeups *shared = &self->writer.net->control.wakeups;
  double longest = transport_pending(&self->ring.transport) ? 1e-3 : self->jobs.first ? 2e-3 : 5e-3;
  if (shared->flags)
    waiting_sleep(shared, wait, moved, longest);
  else
    pool_nap(self->writer.pool, backoff_seconds(wait, moved, longest));
}

int server_run(server *self, unsigned (*count_signals)(uint64_t), uint64_t among, failure *why) {
  network *net = self->writer.net;
  unsigned signals = count_signals(among);
  for (backoff wait = backoff_start(); !self->stopped;) {
    bool moved = false;
    for (control_message arrived; network_receive(net, &arrived); moved = true) {
      server_receive(self, &arrived);
      blob_free(&arrived.body);
    }
    moved |= server_progress(self);
    if (signals != count_signals(among)) {
      signals = count_signals(among);
      channel_send(&net->control, network_root(net), SIGNAL, NO_BODY);
    }
    channel_flush(&net->control);
    if (watchdog_tick(&net->watchdog)) server_watch(self);
    server_sleep(self, &wait, moved);
  }
  *why = self->stop_reason;
  return why->code;
}
