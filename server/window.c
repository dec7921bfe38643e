/* The life of a window: it is cut into batches and messages, and its batches go to the disk threads
 * after its messages have come, or before they leave. */
#include "server/window.h"

#include <stdlib.h>

enum { MESSAGE_ALIGNMENT = 64 };

/* Only a window's first round counts towards the checksums, so each later round must give what the
 * one before it did. Both add the same term to `rereads`, where equal terms cancel. */
static void add_share(const window *slot, const share *part, uint64_t place) {
  job *work = slot->job;
  uint64_t term = hash_mix(place, part->digest.crc);
  if (!slot->round) field_digest_add(&work->digests[part->field], &part->digest);
  if (slot->round) work->rereads ^= hash_mix(term, slot->round - 1);
  if (!slot->last_round) work->rereads ^= hash_mix(term, slot->round);
}

static void finish_batch(task *finished) {
  batch *work = (batch *)finished;
  failure_keep_first(&work->job->why, &finished->why);
  for (int n = 0; n < work->load.chunk_count; n++)
    add_share(work->window, &work->shares[n], hash_mix(work->load.first.batch, n));
  work->window->batches_left--;
}

static bool is_staged(const job *work) {
  return work->kind == WRITING &&
         sink_stages(writer_format(&work->state->schema), &work->state->schema);
}

static void submit_batches(window *slot) {
  slot->submitted = true;
  slot->batches_left = slot->job->why.code ? 0 : slot->batch_count;
  for (int n = 0; n < slot->batches_left; n++) {
    const chunk_iterator *first = &slot->batches[n]->load.first;
    if (is_staged(slot->job))
      slot->batches[n]->load.staged = slot->staging.bytes + first->offset - first->window_offset;
    slot->batches[n]->buffer = slot->buffer.bytes;
    slot->batches[n]->window_bytes = slot->bytes;
    pool_submit(slot->job->server->pool, slot->batches[n]->queue, &slot->batches[n]->task);
  }
}

static batch *add_batch(window *slot, const chunk_iterator *chunk) {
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
static chunk_iterator measure(window *slot) {
  job *work = slot->job;
  chunk_iterator chunk = work->walk;
  batch *last = NULL;
  int *newest = NEW(int, work->state->band.peer_count);
  for (; !chunk_iterator_ended(&chunk) && chunk.window == work->walk.window;
       chunk_iterator_next(&chunk)) {
    if (!last || last->load.first.batch != chunk.batch) last = add_batch(slot, &chunk);
    APPEND(last->shares, last->load.chunk_count)->field = chunk.field;
    if (work->kind == READING)
      last->queue = MAX(last->queue, source_queue(&work->source, chunk.field));
    const cell_owners *cell = band_cell(&work->state->band, &chunk);
    for (const claim *owner = cell->claims; owner < cell->claims + cell->claim_count; owner++)
      add_claim(slot, owner->peer, claim_bytes(work->kind, owner, &chunk), newest);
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
    bytes += round_up(slot->sizes[p], MESSAGE_ALIGNMENT);
  }
  work->next_peer = p;
  return bytes;
}

/* Whole huge pages, or else steps that spare mapping it again for each slightly larger state. */
static int64_t buffer_size(int64_t bytes) {
  return round_up(bytes, bytes > MIB ? 2 * MIB : MIB / 8);
}

void window_measure_state(const writer_state *state, int64_t *message_bytes,
                          int64_t *staged_bytes) {
  chunk_iterator chunk = chunk_iterator_start(&state->plan, state->band.writer, NULL);
  *message_bytes = *staged_bytes = 0;
  for (chunk_iterator_next(&chunk); !chunk_iterator_ended(&chunk);) {
    int64_t bytes = (int64_t)MESSAGE_ALIGNMENT * state->band.peer_count, start = chunk.offset;
    for (int64_t index = chunk.window; !chunk_iterator_ended(&chunk) && chunk.window == index;
         chunk_iterator_next(&chunk)) {
      const cell_owners *cell = band_cell(&state->band, &chunk);
      for (int c = 0; c < cell->claim_count; c++)
        bytes += claim_bytes(WRITING, &cell->claims[c], &chunk);
    }
    *message_bytes = MAX(*message_bytes, bytes);
    if (sink_stages(writer_format(&state->schema), &state->schema))
      *staged_bytes = MAX(*staged_bytes, chunk.offset - start);
  }
}

int window_reserve(window *slot, int64_t message_bytes, int64_t staged_bytes, failure *why) {
  if (message_bytes > slot->buffer.size)
    TRY(pages_map(&slot->next_buffer, buffer_size(message_bytes), why));
  if (staged_bytes > slot->staging.size)
    TRY(pages_map(&slot->next_staging, buffer_size(staged_bytes), why));
  return CAIRN_OK;
}

static void take_larger(pages *buffer, pages *next) {
  if (!next->bytes) return;
  pages_unmap(buffer);
  *buffer = *next;
  *next = (pages){0};
}

/* A read that has failed sends only empty messages, which need no buffer. The old one stays until
 * the new one is there, since writes rely on it. */
static void make_room_to_read(window *slot) {
  job *work = slot->job;
  failure why;
  if (!work->why.code && window_reserve(slot, slot->bytes, 0, &why))
    failure_set(&work->why, why.code, "%s: writer rank %d %s to read it; lower writer_memory",
                work->source.path, work->server->net->rank, why.message);
}

void window_open(window *slot, job *work) {
  int peer_count = work->state->band.peer_count;
  slot->job = work;
  slot->sizes = NEW(int64_t, peer_count);
  slot->starts = NEW(int64_t, peer_count);
  work->open_windows++;
  chunk_iterator after = measure(slot);
  slot->bytes = choose_peers(slot);
  slot->index = work->walk.window;
  slot->round = work->rounds++;
  slot->last_round = work->next_peer == peer_count;
  slot->last_window = chunk_iterator_ended(&after);
  if (slot->last_round) {
    work->walk = after;
    work->next_peer = work->rounds = 0;
  }
  if (work->kind == READING) make_room_to_read(slot);
  take_larger(&slot->buffer, &slot->next_buffer);
  take_larger(&slot->staging, &slot->next_staging);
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
  *slot = (window){.buffer = slot->buffer,
                   .staging = slot->staging,
                   .next_buffer = slot->next_buffer,
                   .next_staging = slot->next_staging};
}
