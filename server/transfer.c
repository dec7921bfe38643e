/* Moves windows. Writing, one is received
 * and then handed to the disk threads; reading, the other way round.
 *
 * Writers and compute ranks alike post their messages in the order of job, window and turn. So the
 * first unfinished message is always posted at both ends, and limits on how many are under way
 * cannot deadlock. */
#include "common/system.h"
#include "server/window.h"

#include <stdlib.h>

struct transfer {
  window windows[WINDOW_COUNT];
  int64_t opened, posted; /* how many windows have been */
  MPI_Request requests[IN_FLIGHT_LIMIT];
  window *owners[IN_FLIGHT_LIMIT];
  int ranks[IN_FLIGHT_LIMIT];
  int in_flight;
  double last_look;
};

transfer *transfer_new(void) { return NEW(transfer, 1); }

void transfer_free(transfer *windows) {
  for (int n = 0; n < WINDOW_COUNT; n++) {
    pages_unmap(&windows->windows[n].buffer);
    pages_unmap(&windows->windows[n].staging);
  }
  free(windows);
}

bool transfer_is_waiting_on_mpi(const transfer *windows) { return windows->in_flight; }

window *window_numbered(transfer *windows, int number) { return &windows->windows[number]; }

window *window_oldest(transfer *windows, const job *work) {
  for (int n = 0; n < WINDOW_COUNT; n++) {
    window *slot = &windows->windows[(windows->opened + n) % WINDOW_COUNT];
    if (slot->job && (!work || slot->job == work)) return slot;
  }
  return NULL;
}

void window_close(window *slot) {
  for (int n = 0; n < slot->batch_count; n++) {
    blob_put_rest(&slot->job->placed, &slot->batches[n]->load.placed);
    blob_free(&slot->batches[n]->load.placed);
    free(slot->batches[n]->shares);
    free(slot->batches[n]->taken);
    free(slot->batches[n]);
  }
  free(slot->batches);
  free(slot->sizes);
  free(slot->starts);
  free(slot->parcels);
  slot->job->open_windows--;
  *slot = (window){.buffer = slot->buffer, .staging = slot->staging};
}

static void finish_batch(task *finished) {
  batch *work = (batch *)finished;
  failure_keep_first(&work->job->why, &finished->why);
  for (int n = 0; n < work->load.chunk_count; n++)
    work->job->crcs[work->shares[n].field] ^= work->shares[n].crc;
  work->window->batches_left--;
}

static bool is_staged(const job *work) {
  return work->kind == WRITING && sink_stages(&work->state->schema);
}

static void submit_batches(window *slot) {
  slot->submitted = true;
  slot->batches_left = slot->job->why.code ? 0 : slot->batch_count;
  for (int n = 0; n < slot->batches_left; n++) {
    const walk *first = &slot->batches[n]->load.first;
    if (is_staged(slot->job))
      slot->batches[n]->load.staged = slot->staging.bytes + first->offset - first->window_offset;
    slot->batches[n]->messages = slot->buffer.bytes;
    slot->batches[n]->window_bytes = slot->bytes;
    pool_submit(slot->job->server->pool, slot->batches[n]->lane, &slot->batches[n]->task);
  }
}

static batch *add_batch(window *slot, const walk *chunk) {
  job *work = slot->job;
  batch *added = *APPEND_POINTER(slot->batches, slot->batch_count) = NEW(batch, 1);
  added->task.run = work->kind == WRITING ? batch_write : batch_read;
  added->task.finish = finish_batch;
  added->task.path = work->task.path;
  added->job = work;
  added->load.first = *chunk;
  added->starts = slot->starts;
  added->taken = duplicate(slot->sizes, work->state->band.peer_count * sizeof(int64_t));
  added->window = slot;
  return added;
}

/* `newest` has the number of each peer's last parcel. */
static void add_claim(window *slot, int peer, int64_t bytes, int *newest) {
  if (!bytes) return;
  if (!slot->sizes[peer] ||
      (slot->job->kind == READING && slot->parcels[newest[peer]].bytes >= READ_MESSAGE_BYTES)) {
    newest[peer] = slot->parcel_count;
    *APPEND(slot->parcels, slot->parcel_count) = (parcel){peer, slot->sizes[peer], 0};
  }
  slot->parcels[newest[peer]].bytes += bytes;
  slot->sizes[peer] += bytes;
}

static int by_peer(const void *a, const void *b) {
  const parcel *x = a, *y = b;
  return x->peer != y->peer ? x->peer - y->peer : (x->offset > y->offset) - (x->offset < y->offset);
}

/* Finds the batches of the job's next window and the size of each message; returns the walk at the
 * window after. */
static walk measure(window *slot) {
  job *work = slot->job;
  walk chunk = work->walk;
  batch *last = NULL;
  int *newest = NEW(int, work->state->band.peer_count);
  for (; !walk_ended(&chunk) && chunk.window == work->walk.window; walk_next(&chunk)) {
    if (!last || last->load.first.batch != chunk.batch) last = add_batch(slot, &chunk);
    APPEND(last->shares, last->load.chunk_count)->field = chunk.field;
    if (work->kind == READING)
      last->lane = MAX(last->lane, source_lane(&work->source, chunk.field));
    const cell_owners *cell = band_cell(&work->state->band, &chunk);
    for (const claim *owner = cell->claims; owner < cell->claims + cell->claim_count; owner++)
      add_claim(slot, owner->peer, claim_bytes(work, owner, &chunk), newest);
  }
  free(newest);
  if (slot->parcels) qsort(slot->parcels, slot->parcel_count, sizeof(parcel), by_peer);
  return chunk;
}

/* A restore sends a copy to every replica, which may be many times the window. It is then read
 * again for each run of peers that fits. Returns the bytes of this round. */
static int64_t choose_peers(window *slot) {
  job *work = slot->job;
  int64_t bytes = 0, limit = work->state->plan.window_bytes * 5 / 4;
  int p = work->next_peer, peer_count = work->state->band.peer_count;
  for (int other = 0; other < peer_count; other++) slot->starts[other] = -1;
  for (; p < peer_count && (work->kind == WRITING || !bytes || bytes + slot->sizes[p] <= limit);
       p++) {
    slot->starts[p] = bytes;
    bytes += round_up(slot->sizes[p], 64);
  }
  work->next_peer = p;
  return bytes;
}

/* Without the buffer the messages cannot even be thrown away. */
static void map_or_abort(pages *buffer, int64_t bytes, const server *self) {
  failure why;
  if (!pages_map(buffer, round_up(bytes, bytes > MIB ? 2 * MIB : MIB / 8), &why)) return;
  failure_set(&why, why.code, "writer rank %d: %s; lower writer_memory", self->net->rank,
              why.message);
  abort_job(self->net->data, &why);
}

static void open_window(window *slot, job *work) {
  int peer_count = work->state->band.peer_count;
  slot->job = work;
  slot->sizes = NEW(int64_t, peer_count);
  slot->starts = NEW(int64_t, peer_count);
  work->open_windows++;
  walk after = measure(slot);
  slot->bytes = choose_peers(slot);
  int64_t extent = after.offset - work->walk.offset;
  /* Every round adds the same shares to the checksums. With an odd number, they count once and yet
   * each reading is verified. */
  if (++work->rounds % 2 && work->next_peer == peer_count) {
    work->walk = after;
    work->next_peer = work->rounds = 0;
  }
  map_or_abort(&slot->buffer, slot->bytes, work->server);
  if (is_staged(work)) map_or_abort(&slot->staging, extent, work->server);
  if (work->kind == READING) submit_batches(slot);
}

static void post_message(transfer *self, window *slot, const parcel *next) {
  const job *work = slot->job;
  char *bytes = slot->buffer.bytes + slot->starts[next->peer] + next->offset;
  int size = (int)next->bytes, rank = work->state->band.peers[next->peer].rank;
  MPI_Comm comm = work->server->net->data;
  MPI_Request *request = &self->requests[self->in_flight];
  if (work->kind == WRITING)
    MPI_Irecv(bytes, size, MPI_BYTE, rank, TAG_WRITE, comm, request);
  else /* an empty message tells the rank to leave its arrays alone */
    MPI_Issend(bytes, work->why.code ? 0 : size, MPI_BYTE, rank, TAG_READ, comm, request);
  post_ring(&work->server->net->mail, rank);
  self->ranks[self->in_flight] = rank;
  self->owners[self->in_flight++] = slot;
  slot->messages_left++;
}

/* Takes the window's next step once all its messages are through. */
static bool settle(window *slot) {
  if (!slot->all_posted || slot->messages_left || slot->batches_left || slot->staged) return false;
  if (!slot->submitted)
    submit_batches(slot);
  else if (is_staged(slot->job))
    staging_begin(slot);
  else
    window_close(slot);
  return true;
}

/* Returns whether any message finished. */
static bool test_messages(transfer *self) {
  if (!self->in_flight) return false;
  int indices[IN_FLIGHT_LIMIT], finished, kept = 0;
  MPI_Testsome(self->in_flight, self->requests, &finished, indices, MPI_STATUSES_IGNORE);
  for (int n = 0; n < self->in_flight; n++) {
    if (self->requests[n] == MPI_REQUEST_NULL) {
      self->owners[n]->messages_left--;
      if (self->owners[n]->job->kind == WRITING)
        post_ring(&self->owners[n]->job->server->net->mail, self->ranks[n]);
      continue;
    }
    self->requests[kept] = self->requests[n];
    self->ranks[kept] = self->ranks[n];
    self->owners[kept++] = self->owners[n];
  }
  self->in_flight = kept;
  return finished > 0;
}

/* One window at a time, since a receive may copy at once, and the disk should not wait for three.
 */
static bool post_messages(transfer *self) {
  window *slot = &self->windows[self->posted % WINDOW_COUNT];
  if (self->posted == self->opened || slot->batches_left) return false;
  int first = slot->next_parcel;
  while (slot->next_parcel < slot->parcel_count && self->in_flight < IN_FLIGHT_LIMIT) {
    const parcel *next = &slot->parcels[slot->next_parcel++];
    if (slot->starts[next->peer] >= 0) post_message(self, slot, next);
  }
  slot->all_posted = slot->next_parcel == slot->parcel_count;
  self->posted += slot->all_posted;
  return slot->all_posted || slot->next_parcel != first;
}

static void note_starvation(transfer *self) {
  double now = seconds_now(), passed = now - self->last_look;
  self->last_look = now;
  for (int n = 0; n < WINDOW_COUNT; n++)
    if (self->windows[n].batches_left || self->windows[n].staged) return;
  if (self->in_flight) self->owners[0]->job->starved += passed;
}

bool transfer_progress(server *self, job *current) {
  transfer *windows = self->transfer;
  note_starvation(windows);
  /* Starting over, a small state needs only the first buffer, which is then in the cache. */
  if (!window_oldest(windows, NULL)) windows->opened = windows->posted = 0;
  window *next = &windows->windows[windows->opened % WINDOW_COUNT];
  bool moved = current && !next->job;
  if (moved) {
    next->number = (int)(windows->opened % WINDOW_COUNT);
    open_window(next, current);
    windows->opened++;
  }
  moved |= post_messages(windows);
  moved |= test_messages(windows);
  for (int n = 0; n < WINDOW_COUNT; n++) moved |= settle(&windows->windows[n]);
  return moved;
}
