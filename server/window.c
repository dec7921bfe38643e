/* The life of a window: it is cut into batches and messages, and its batches go to the disk threads
 * after its messages have come, or before they leave. */
#include "server/window.h"

#include <stdlib.h>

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
    slot->batches[n]->buffer = slot->buffer.bytes;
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

/* `newest` has the number of each peer's last message. */
static void add_claim(window *slot, int peer, int64_t bytes, int *newest) {
  if (!bytes) return;
  if (!slot->sizes[peer] ||
      (slot->job->kind == READING && slot->messages[newest[peer]].bytes >= READ_MESSAGE_BYTES)) {
    newest[peer] = slot->message_count;
    *APPEND(slot->messages, slot->message_count) = (message){peer, slot->sizes[peer], 0};
  }
  slot->messages[newest[peer]].bytes += bytes;
  slot->sizes[peer] += bytes;
}

static int by_peer(const void *a, const void *b) {
  const message *x = a, *y = b;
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
  if (slot->messages) qsort(slot->messages, slot->message_count, sizeof(message), by_peer);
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

void window_open(window *slot, job *work) {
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

bool window_settle(window *slot) {
  if (!slot->all_posted || slot->messages_left || slot->batches_left || slot->staged) return false;
  if (!slot->submitted)
    submit_batches(slot);
  else if (is_staged(slot->job))
    staging_begin(slot);
  else
    window_close(slot);
  return true;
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
  free(slot->messages);
  slot->job->open_windows--;
  *slot = (window){.buffer = slot->buffer, .staging = slot->staging};
}
