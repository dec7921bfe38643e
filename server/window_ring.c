#include "server/window_ring.h"

#include "common/system.h"

int window_ring_reserve(window_ring *ring, const writer_state *state, failure *why) {
  int64_t message_bytes, staged_bytes;
  window_measure_state(state, &message_bytes, &staged_bytes);
  for (int n = 0; n < WINDOW_COUNT; n++)
    TRY(window_reserve(&ring->windows[n], message_bytes, staged_bytes, why));
  return CAIRN_OK;
}

void window_ring_free(window_ring *ring) {
  for (int n = 0; n < WINDOW_COUNT; n++) window_free(&ring->windows[n]);
  transport_free(&ring->transport);
}

window *window_ring_oldest(window_ring *ring, const data_stream *stream) {
  for (int n = 0; n < WINDOW_COUNT; n++) {
    window *slot = &ring->windows[(ring->opened + n) % WINDOW_COUNT];
    if (slot->stream && (!stream || slot->stream == stream)) return slot;
  }
  return NULL;
}

static void post_message(window_ring *ring, window *slot, const peer_message *next) {
  const data_stream *stream = slot->stream;
  request_note note = {.rank = stream->state->band.peers[next->peer].rank, .owner = slot};
  int64_t at = slot->starts[next->peer] + next->offset;
  if (stream->way == TO_WRITERS)
    transport_receive(&ring->transport, TO_WRITERS, note, slot->buffer.bytes + at, next->bytes);
  else if (stream->outcome->why
               .code) /* an empty message tells the rank to leave its arrays alone */
    transport_send(&ring->transport, FROM_WRITERS, note, NULL, 0);
  else
    transport_send(&ring->transport, FROM_WRITERS, note, slot->buffer.bytes + at, next->bytes);
  slot->messages_left++;
}

static void finish_message(void *unused, const request_note *note, int received) {
  (void)unused, (void)received;
  ((window *)note->owner)->messages_left--;
}

/* One window at a time, since a receive may copy at once, and the disk should not wait for all. */
static bool post_messages(window_ring *ring) {
  window *slot = &ring->windows[ring->posted % WINDOW_COUNT];
  if (ring->posted == ring->opened || slot->batches_left) return false;
  int first = slot->next_message;
  while (slot->next_message < slot->message_count && transport_has_room(&ring->transport)) {
    const peer_message *next = &slot->messages[slot->next_message++];
    if (slot->starts[next->peer] >= 0) post_message(ring, slot, next);
  }
  slot->all_posted = slot->next_message == slot->message_count;
  ring->posted += slot->all_posted;
  return slot->all_posted || slot->next_message != first;
}

/* Counts the time in which messages are awaited and the disk has nothing to do. */
static void note_starvation(window_ring *ring) {
  double now = seconds_now(), passed = now - ring->last_look;
  ring->last_look = now;
  for (int n = 0; n < WINDOW_COUNT; n++)
    if (ring->windows[n].batches_left || ring->windows[n].staged) return;
  if (!transport_pending(&ring->transport)) return;
  const window *oldest = transport_pending_note(&ring->transport, 0)->owner;
  oldest->stream->outcome->starved += passed;
}

bool window_ring_progress(window_ring *ring, data_stream *current) {
  note_starvation(ring);
  /* Starting over, a small state needs only the first buffer, which is then in the cache. */
  if (!window_ring_oldest(ring, NULL)) ring->opened = ring->posted = 0;
  window *next = &ring->windows[ring->opened % WINDOW_COUNT];
  bool moved = current && !next->stream;
  if (moved) {
    window_open(next, current);
    ring->opened++;
  }
  moved |= post_messages(ring);
  moved |= transport_test(&ring->transport, finish_message, NULL);
  for (int n = 0; n < WINDOW_COUNT; n++) moved |= window_advance(&ring->windows[n]);
  return moved;
}
