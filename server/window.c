#include "server/window.h"

#include "server/formats.h"

#include <stdlib.h>

enum { MESSAGE_ALIGNMENT = 64 };

/* ---- Buffers ---- */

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
        bytes += claim_bytes(TO_WRITERS, &cell->claims[c], &chunk);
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

/* A read that has failed sends only empty messages, which need no buffer. The old buffer stays
 * until the new one is there, since writes rely on it. */
static void make_room_to_read(window *slot) {
  const data_stream *stream = slot->stream;
  failure why;
  if (!stream->outcome->why.code && window_reserve(slot, slot->bytes, 0, &why))
    failure_set(&stream->outcome->why, why.code,
                "%s: writer rank %d %s to read it; lower writer_memory", stream->path,
                stream->writer->net->rank, why.message);
}

void window_free(window *slot) {
  pages_unmap(&slot->buffer);
  pages_unmap(&slot->staging);
  pages_unmap(&slot->next_buffer);
  pages_unmap(&slot->next_staging);
}

/* ---- Passes ----
 *
 * A restore sends a copy of a value to every rank that holds it, so the messages may be many times
 * the size of the window. The window is then read from the file several times, once for each run of
 * peers whose messages fit. Only the first pass counts towards the checksums, since a field's is an
 * XOR in which two equal shares would cancel. The others must read the same values as that one. */

/* Places the messages of this pass in the buffer, and returns their size. */
static int64_t choose_peers(window *slot) {
  data_stream *stream = slot->stream;
  int64_t bytes = 0, limit = stream->state->plan.window_bytes * 5 / 4;
  int p = stream->next_peer, peer_count = stream->state->band.peer_count;
  for (int other = 0; other < peer_count; other++) slot->starts[other] = -1;
  for (; p < peer_count && (stream->way == TO_WRITERS || !bytes || bytes + slot->sizes[p] <= limit);
       p++) {
    slot->starts[p] = bytes;
    bytes += round_up(slot->sizes[p], MESSAGE_ALIGNMENT);
  }
  slot->first_pass = !stream->next_peer;
  slot->only_pass = slot->first_pass && p == peer_count;
  stream->next_peer = p < peer_count ? p : 0;
  return bytes;
}

/* Passes may end in any order, so each is compared with whichever ended first. */
static void compare_passes(const window *slot) {
  data_stream *stream = slot->stream;
  failure *why = &stream->outcome->why;
  if (slot->only_pass || why->code) return;
  while (stream->hash_count <= slot->index) *APPEND(stream->window_hashes, stream->hash_count) = 0;
  uint64_t *earlier = &stream->window_hashes[slot->index], own = slot->hash | 1;
  if (*earlier && *earlier != own) in_file(stream->path, refuse_changed_file(why), why);
  *earlier = own;
}

/* ---- Batches ---- */

static void finish_batch(task *finished) {
  batch *work = (batch *)finished;
  window *slot = work->window;
  job_outcome *outcome = slot->stream->outcome;
  failure_keep_first(&outcome->why, &finished->why);
  for (int n = 0; n < work->chunks.chunk_count; n++) {
    const digest_share *share = &work->shares[n];
    if (slot->first_pass) field_digest_add(&outcome->digests[share->field], &share->digest);
    slot->hash ^= hash_mix(hash_mix(work->chunks.first.batch, n), share->digest.crc);
  }
  slot->batches_left--;
}

static void submit_batches(window *slot) {
  const data_stream *stream = slot->stream;
  slot->submitted = true;
  slot->batches_left = stream->outcome->why.code ? 0 : slot->batch_count;
  for (int n = 0; n < slot->batches_left; n++) {
    batch *next = slot->batches[n];
    const chunk_iterator *first = &next->chunks.first;
    if (stream->stages)
      next->chunks.staged = slot->staging.bytes + first->offset - first->window_offset;
    next->buffer = slot->buffer.bytes;
    next->window_bytes = slot->bytes;
    pool_submit(stream->writer->pool, next->queue, &next->task);
  }
}

static batch *add_batch(window *slot, const chunk_iterator *chunk) {
  const data_stream *stream = slot->stream;
  batch *added = *APPEND_POINTER(slot->batches, slot->batch_count) = NEW(batch, 1);
  added->task.run = stream->way == TO_WRITERS ? batch_write : batch_read;
  added->task.finish = finish_batch;
  added->task.path = stream->path;
  added->stream = stream;
  added->chunks.first = *chunk;
  added->starts = slot->starts;
  added->taken = duplicate(slot->sizes, stream->state->band.peer_count * sizeof(int64_t));
  added->window = slot;
  return added;
}

/* ---- Messages ---- */

/* `newest` has the number of each peer's last message. */
static void add_to_message(window *slot, int p, int64_t bytes, int *newest) {
  if (!bytes) return;
  if (!slot->sizes[p] ||
      transport_message_is_full(slot->stream->way, slot->messages[newest[p]].bytes)) {
    newest[p] = slot->message_count;
    *APPEND(slot->messages, slot->message_count) = (peer_message){p, slot->sizes[p], 0};
  }
  slot->messages[newest[p]].bytes += bytes;
  slot->sizes[p] += bytes;
}

static int by_peer(const void *a, const void *b) {
  const peer_message *x = a, *y = b;
  return x->peer != y->peer ? x->peer - y->peer : (x->offset > y->offset) - (x->offset < y->offset);
}

/* ---- A window's life ---- */

/* Cuts the stream's next window into batches and messages. Returns the first chunk after it. */
static chunk_iterator cut_window(window *slot) {
  const data_stream *stream = slot->stream;
  const band *mine = &stream->state->band;
  chunk_iterator chunk = stream->next;
  batch *last = NULL;
  int *newest = NEW(int, mine->peer_count);
  for (; !chunk_iterator_ended(&chunk) && chunk.window == stream->next.window;
       chunk_iterator_next(&chunk)) {
    if (!last || last->chunks.first.batch != chunk.batch) last = add_batch(slot, &chunk);
    APPEND(last->shares, last->chunks.chunk_count)->field = chunk.field;
    if (stream->source) last->queue = MAX(last->queue, source_queue(stream->source, chunk.field));
    const cell_owners *cell = band_cell(mine, &chunk);
    for (const claim *owner = cell->claims; owner < cell->claims + cell->claim_count; owner++)
      add_to_message(slot, owner->peer, claim_bytes(stream->way, owner, &chunk), newest);
  }
  free(newest);
  if (slot->messages) qsort(slot->messages, slot->message_count, sizeof(peer_message), by_peer);
  return chunk;
}

void window_open(window *slot, data_stream *stream) {
  int peer_count = stream->state->band.peer_count;
  slot->stream = stream;
  slot->sizes = NEW(int64_t, peer_count);
  slot->starts = NEW(int64_t, peer_count);
  slot->index = stream->next.window;
  stream->open_windows++;
  chunk_iterator after = cut_window(slot);
  slot->is_last = chunk_iterator_ended(&after);
  slot->bytes = choose_peers(slot);
  if (!stream->next_peer) stream->next = after;
  if (stream->way == FROM_WRITERS) make_room_to_read(slot);
  take_larger(&slot->buffer, &slot->next_buffer);
  take_larger(&slot->staging, &slot->next_staging);
  if (stream->way == FROM_WRITERS) submit_batches(slot);
}

bool window_advance(window *slot) {
  if (!slot->all_posted || slot->messages_left || slot->batches_left || slot->staged) return false;
  if (!slot->submitted)
    submit_batches(slot);
  else if (slot->stream->stages)
    slot->staged = true;
  else
    window_close(slot);
  return true;
}

void window_close(window *slot) {
  compare_passes(slot);
  for (int n = 0; n < slot->batch_count; n++) {
    batch *done = slot->batches[n];
    blob_put_rest(&slot->stream->outcome->placed, &done->chunks.placed);
    blob_free(&done->chunks.placed);
    free(done->shares);
    free(done->taken);
    free(done);
  }
  free(slot->batches);
  free(slot->sizes);
  free(slot->starts);
  free(slot->messages);
  slot->stream->open_windows--;
  *slot = (window){.buffer = slot->buffer,
                   .staging = slot->staging,
                   .next_buffer = slot->next_buffer,
                   .next_staging = slot->next_staging};
}
