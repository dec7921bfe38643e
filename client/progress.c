#include "client/progress.h"

#include "client/instance.h"
#include "comm/job_messages.h"
#include "comm/process.h"
#include "common/system.h"

static void receive(cairn_io *io, control_message *arrived) {
  switch (arrived->kind) {
  case CONTRIBUTION:
  case RESULT: allreduce_receive(&io->allreduce, arrived); break;
  case GRANT: {
    blob body = arrived->body;
    io->grants.by_writer[send_grant_unpack(&body).writer] = blob_move(&arrived->body);
    io->grants.left--;
    break;
  }
  case SIGNAL:
  case COMPLETED:
  case PUBLISHED:
  case ANSWER: leader_link_receive(&io->leader, arrived, &io->errors); break;
  default: server_receive(io->server, arrived);
  }
}

bool progress_once(cairn_io *io) {
  bool moved = false;
  for (control_message arrived; network_receive(&io->net, &arrived); moved = true) {
    receive(io, &arrived);
    blob_free(&arrived.body);
  }
  moved |= mover_progress(&io->mover);
  if (io->server) moved |= server_progress(io->server);
  channel_flush(&io->net.control);
  return moved;
}

static void expect(cairn_io *io, awaited other, int rank) {
  other.rank = rank;
  watchdog_expect(&io->net.watchdog, other, io->call.name ? io->call.name : "cairn_step");
}

static void watch(cairn_io *io) {
  network *net = &io->net;
  awaited compute = {.role = "compute", .may_compute = !io->call.all_arrived};
  awaited writer = {.role = "writer", .may_compute = !io->call.all_arrived && is_inline(io)};
  /* Once the result is in, the parent may have gone back to computing. */
  if (!is_root(io) && io->allreduce.phase != REDUCED) expect(io, compute, net->compute.parent);
  for (int n = 0; n < team_child_count(&net->compute); n++)
    expect(io, compute, net->compute.children[n]);
  if (io->leader.unanswered) expect(io, writer, network_leader(net));
  const transport *data = &io->mover.transport;
  for (int n = 0; n < transport_pending(data); n++)
    expect(io, writer, transport_pending_note(data, n)->rank);
  if (io->server) server_watch(io->server);
}

/* Some MPIs move data only while the sender polls. */
static double longest_sleep(const cairn_io *io) {
  return transport_pending(&io->mover.transport) ? 2e-3 : 5e-3;
}

void progress_wait(cairn_io *io, backoff *wait) {
  bool moved = progress_once(io);
  if (watchdog_tick(&io->net.watchdog)) watch(io);
  if (io->server)
    server_sleep(io->server, wait, moved);
  else
    waiting_sleep(&io->net.control.wakeups, wait, moved, longest_sleep(io));
}

static bool is_sending(const cairn_io *io) {
  return io->mover.first || io->net.control.sends.count;
}

/* It takes no control messages: answering pings for a model that is stuck would blind the watchdog.
 */
static bool send_more(cairn_io *io) {
  channel_flush(&io->net.control);
  return mover_progress(&io->mover);
}

static void *send_in_background(void *argument) {
  cairn_io *io = argument;
  progress_thread *self = &io->progress;
  backoff wait = backoff_start();
  pthread_mutex_lock(&self->lock);
  while (!self->stopping) {
    if (!is_sending(io)) {
      pthread_cond_wait(&self->work, &self->lock);
      wait = backoff_start();
      continue;
    }
    double seconds = backoff_seconds(&wait, send_more(io), longest_sleep(io));
    pthread_mutex_unlock(&self->lock);
    sleep_for(MAX(seconds, 1e-6)); /* never a spin: the core, and the lock, are the model's */
    pthread_mutex_lock(&self->lock);
  }
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

int progress_start(cairn_io *io, failure *why) {
  progress_thread *self = &io->progress;
  if (!process_is_threaded() || is_inline(io)) return CAIRN_OK;
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->work, NULL);
  TRY(thread_start(&self->thread, send_in_background, io, why));
  self->running = true;
  return CAIRN_OK;
}

void progress_stop(cairn_io *io) {
  progress_thread *self = &io->progress;
  if (!self->running) return;
  pthread_mutex_lock(&self->lock);
  self->stopping = true;
  pthread_cond_signal(&self->work);
  pthread_mutex_unlock(&self->lock);
  pthread_join(self->thread, NULL);
  pthread_cond_destroy(&self->work);
  pthread_mutex_destroy(&self->lock);
  self->running = false;
}

void progress_lock(cairn_io *io) {
  if (io->progress.running) pthread_mutex_lock(&io->progress.lock);
}

void progress_unlock(cairn_io *io) {
  if (!io->progress.running) return;
  if (is_sending(io)) pthread_cond_signal(&io->progress.work);
  pthread_mutex_unlock(&io->progress.lock);
}

/* Where MPI moves a buffer's worth for each call, one call a step would take hours of a model with
 * long steps. */
void progress_poll(cairn_io *io) {
  const double share = 0.005, longest = 0.05;
  double now = seconds_now();
  double until = now + MIN((now - io->progress.last_poll) * share, longest);
  while (is_sending(io)) {
    send_more(io);
    if (io->progress.running || !io->mover.first || seconds_now() >= until) break;
  }
  io->progress.last_poll = seconds_now();
}
