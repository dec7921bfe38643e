/* How data and letters keep moving: in a wait, in a poll, and on a thread of their own. */
#include "client/client.h"
#include "common/system.h"

static void take_publication(cairn_io *io, blob *result) {
  failure why = {0};
  blob_get_failure(result, &why);
  GET(result, io->newest_stats);
  /* A call returns one error, and none may go unseen. */
  if (why.code && io->unannounced.code) say("%s", why.message);
  failure_keep_first(&io->unannounced, &why);
}

static void receive(cairn_io *io, letter *arrived) {
  io->unanswered -=
      arrived->kind == SEALED || arrived->kind == PUBLISHED || arrived->kind == ANSWER;
  switch (arrived->kind) {
  case BALLOT:
  case VERDICT: vote_receive(&io->vote, arrived); break;
  case GRANT: {
    int64_t writer = blob_get_int(&arrived->body);
    io->grants[writer] = blob_move(&arrived->body);
    io->grants_left--;
    break;
  }
  case SIGNAL: io->scheduler.writer_signalled = true; break;
  case SEALED: break;
  case PUBLISHED: take_publication(io, &arrived->body); break;
  case ANSWER: io->answer = blob_move(&arrived->body); break;
  default: server_receive(io->server, arrived);
  }
}

bool client_progress(cairn_io *io) {
  bool moved = false;
  for (letter arrived; network_receive(&io->net, &arrived); moved = true) {
    receive(io, &arrived);
    blob_free(&arrived.body);
  }
  moved |= mover_progress(&io->mover);
  if (io->server) moved |= server_progress(io->server);
  post_flush(&io->net.mail);
  return moved;
}

static void expect(cairn_io *io, awaited other, int rank) {
  other.rank = rank;
  watchdog_expect(&io->net.watchdog, other, io->call ? io->call : "cairn_step");
}

static void watch(cairn_io *io) {
  network *net = &io->net;
  awaited compute = {.role = "compute", .may_compute = !io->all_arrived};
  awaited writer = {.role = "writer", .may_compute = !io->all_arrived && is_inline(io)};
  /* Once the verdict is in, the parent may have gone back to computing. */
  if (!is_root(io) && io->vote.phase != DECIDED) expect(io, compute, net->compute.parent);
  for (int n = 0; n < team_child_count(&net->compute); n++)
    expect(io, compute, net->compute.children[n]);
  if (io->unanswered) expect(io, writer, net->writers.ranks[0]);
  for (int n = 0; n < io->mover.in_flight; n++) expect(io, writer, mover_peer(&io->mover, n));
  if (io->server) server_watch(io->server);
}

/* Some transports move data only while the sender polls. */
static double longest_nap(const cairn_io *io) { return io->mover.in_flight ? 2e-3 : 5e-3; }

void client_idle(cairn_io *io, pace *wait) {
  bool moved = client_progress(io);
  if (watchdog_tick(&io->net.watchdog)) watch(io);
  if (io->server)
    server_nap(io->server, wait, moved);
  else
    network_nap(&io->net, wait, moved, longest_nap(io));
}

static bool is_sending(const cairn_io *io) { return io->mover.first || io->net.mail.send_count; }

/* It takes no letters: answering pings for a model that is stuck would blind the watchdog. */
static bool send_more(cairn_io *io) {
  post_flush(&io->net.mail);
  return mover_progress(&io->mover);
}

static void *send_in_background(void *argument) {
  cairn_io *io = argument;
  background *self = &io->background;
  pace wait = pace_start();
  pthread_mutex_lock(&self->lock);
  while (!self->stopping) {
    if (!is_sending(io)) {
      pthread_cond_wait(&self->work, &self->lock);
      wait = pace_start();
      continue;
    }
    double nap = pace_nap(&wait, send_more(io), longest_nap(io));
    pthread_mutex_unlock(&self->lock);
    sleep_for(MAX(nap, 1e-6)); /* never a spin: the core, and the lock, are the model's */
    pthread_mutex_lock(&self->lock);
  }
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

int background_start(cairn_io *io, failure *why) {
  background *self = &io->background;
  int level;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_MULTIPLE || is_inline(io)) return CAIRN_OK;
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->work, NULL);
  TRY(thread_start(&self->thread, send_in_background, io, why));
  self->running = true;
  return CAIRN_OK;
}

void background_stop(cairn_io *io) {
  background *self = &io->background;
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

void client_lock(cairn_io *io) {
  if (io->background.running) pthread_mutex_lock(&io->background.lock);
}

void client_unlock(cairn_io *io) {
  if (!io->background.running) return;
  if (is_sending(io)) pthread_cond_signal(&io->background.work);
  pthread_mutex_unlock(&io->background.lock);
}

/* Where MPI moves a buffer's worth for each call, one call a step would take hours of a model with
 * long steps. */
void client_poll(cairn_io *io) {
  const double share = 0.005, longest = 0.05;
  double now = seconds_now();
  double until = now + MIN((now - io->background.last_poll) * share, longest);
  while (is_sending(io)) {
    send_more(io);
    if (io->background.running || !io->mover.first || seconds_now() >= until) break;
  }
  io->background.last_poll = seconds_now();
}

int cairn_poll(cairn_io *io) {
  TRY(client_usable(io));
  client_lock(io);
  client_poll(io);
  client_unlock(io);
  return CAIRN_OK;
}
