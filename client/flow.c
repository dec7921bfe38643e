#include "client/flow.h"

#include "client/client.h"
#include "common/band.h"
#include "common/values.h"

#include <stdlib.h>

static void add_piece(flow *out, const chunk_iterator *chunk, int p) {
  message *last = out->message_count ? &out->messages[out->message_count - 1] : NULL;
  if (!last || last->writer != chunk->writer || last->window != chunk->window ||
      (out->reading && last->bytes >= READ_MESSAGE_BYTES)) {
    last = APPEND(out->messages, out->message_count);
    *last = (message){
        .writer = chunk->writer, .window = chunk->window, .first_piece = out->piece_count};
    last->turn = band_turn(chunk->writer, out->state->io->net.rank);
  }
  *APPEND(out->pieces, out->piece_count) = (piece){chunk->field, p, chunk->layer_group};
  last->piece_count++;
  last->bytes += out->state->parts.items[p].elements * chunk->layers *
                 type_size(out->state->schema.fields[chunk->field].type);
}

static void add_messages_for(flow *out, int writer, const bool *wanted) {
  const parts *mine = &out->state->parts;
  for (chunk_iterator chunk = chunk_iterator_start(&out->state->plan, writer, wanted);
       chunk_iterator_next(&chunk);) {
    int s = out->state->plan.fields[chunk.field].slab;
    for (int p = parts_find(mine, s, chunk.cell);
         p < mine->count && mine->items[p].slab == s && mine->items[p].cell == chunk.cell; p++)
      if (out->reading || !is_spare_copy(mine->items[p].weight)) add_piece(out, &chunk, p);
  }
}

static int by_window(const void *a, const void *b) {
  const message *x = a, *y = b;
  if (x->window != y->window) return x->window < y->window ? -1 : 1;
  if (x->turn != y->turn) return x->turn < y->turn ? -1 : 1;
  return x->first_piece - y->first_piece;
}

static int64_t room_for(const message *one) { return round_up(one->bytes, 64); }

/* Lays the messages end to end around a ring. */
static void place_messages(flow *out, int64_t cap) {
  int64_t total = 0, largest = 1;
  for (int n = 0; n < out->message_count; n++) {
    total += room_for(&out->messages[n]);
    largest = MAX(largest, room_for(&out->messages[n]));
  }
  out->total_bytes = total;
  if (cap == SMALL_RING) cap = MAX((out->reading ? 2 : 3) * largest, MIB);
  int64_t ring = out->buffer_bytes = cap == NO_CAP ? total : MIN(total, MAX(cap, largest));
  int64_t *unrolled = NEW(int64_t, out->message_count), at = 0;
  for (int n = 0, after = 0; n < out->message_count; n++) {
    message *next = &out->messages[n];
    if (at % ring + room_for(next) > ring) at = round_up(at, ring);
    unrolled[n] = at;
    next->offset = at % ring;
    at += room_for(next);
    while (unrolled[after] < at - ring) after++;
    next->after = after;
  }
  free(unrolled);
}

void flow_make(flow *out, model_state *state, const bool *wanted, int64_t cap) {
  *out = (flow){.state = state, .reading = wanted != NULL};
  for (int w = 0; w < state->plan.writer_count; w++)
    if (state->credits[w]) add_messages_for(out, w, wanted);
  if (out->message_count) qsort(out->messages, out->message_count, sizeof(message), by_window);
  place_messages(out, cap);
}

void flow_free(flow *messages) {
  free(messages->pieces);
  free(messages->messages);
  *messages = (flow){0};
}

void flow_copy(flow *messages, int n) {
  const model_state *state = messages->state;
  const message *one = &messages->messages[n];
  char *at = state->snapshot.bytes + one->offset;
  for (int p = one->first_piece; p < one->first_piece + one->piece_count; p++) {
    const piece *next = &messages->pieces[p];
    view values =
        piece_view(state, next->field, next->layer_group, &state->parts.items[next->part]);
    view_stream(&values, messages->reading ? INTO_VIEW : OUT_OF_VIEW, at,
                messages->reading ? messages->total_bytes : messages->buffer_bytes);
    at += view_bytes(&values);
  }
}

void flow_snapshot(flow *messages) {
  messages->packed = messages->posted = messages->finished = 0;
  while (messages->packed < messages->message_count && !messages->messages[messages->packed].after)
    flow_copy(messages, messages->packed++);
}
