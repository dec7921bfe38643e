#include "client/flow.h"

#include "client/instance.h"
#include "common/band.h"

#include <stdlib.h>

static void add_segment(flow *out, const chunk_iterator *chunk, int p) {
  data_message *last = out->message_count ? &out->messages[out->message_count - 1] : NULL;
  if (!last || last->writer != chunk->writer || last->window != chunk->window ||
      transport_message_is_full(out->way, last->bytes)) {
    last = APPEND(out->messages, out->message_count);
    *last = (data_message){
        .writer = chunk->writer, .window = chunk->window, .first_segment = out->segment_count};
    last->turn = band_turn(chunk->writer, out->state->io->net.rank);
  }
  *APPEND(out->segments, out->segment_count) =
      (segment){chunk->field, chunk->layer_group, &out->state->parts.items[p]};
  last->segment_count++;
  last->bytes += chunk_part_bytes(chunk, out->state->parts.items[p].elements);
}

static void add_messages_for(flow *out, int writer, const bool *wanted) {
  const parts *mine = &out->state->parts;
  for (chunk_iterator chunk = chunk_iterator_start(&out->state->plan, writer, wanted);
       chunk_iterator_next(&chunk);) {
    int s = out->state->plan.fields[chunk.field].slab;
    for (int p = parts_find(mine, s, chunk.cell);
         p < mine->count && mine->items[p].slab == s && mine->items[p].cell == chunk.cell; p++)
      if (out->way == FROM_WRITERS || !is_spare_copy(mine->items[p].weight))
        add_segment(out, &chunk, p);
  }
}

static int by_window(const void *a, const void *b) {
  const data_message *x = a, *y = b;
  if (x->window != y->window) return x->window < y->window ? -1 : 1;
  if (x->turn != y->turn) return x->turn < y->turn ? -1 : 1;
  return x->first_segment - y->first_segment;
}

static int64_t room_for(const data_message *one) { return round_up(one->bytes, 64); }

/* Lays the messages end to end around a ring. */
static void place_messages(flow *out, int64_t cap) {
  int64_t total = 0, largest = 1;
  for (int n = 0; n < out->message_count; n++) {
    total += room_for(&out->messages[n]);
    largest = MAX(largest, room_for(&out->messages[n]));
  }
  out->total_bytes = total;
  if (cap == SMALL_RING) cap = MAX((out->way == FROM_WRITERS ? 2 : 3) * largest, MIB);
  int64_t ring = out->buffer_bytes = cap == NO_CAP ? total : MIN(total, MAX(cap, largest));
  int64_t *unrolled = NEW(int64_t, out->message_count), at = 0;
  for (int n = 0, after = 0; n < out->message_count; n++) {
    data_message *next = &out->messages[n];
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
  *out = (flow){.state = state, .way = wanted ? FROM_WRITERS : TO_WRITERS};
  for (int w = 0; w < state->plan.writer_count; w++)
    if (state->credits[w]) add_messages_for(out, w, wanted);
  if (out->message_count) qsort(out->messages, out->message_count, sizeof(data_message), by_window);
  place_messages(out, cap);
}

void flow_free(flow *messages) {
  free(messages->segments);
  free(messages->messages);
  *messages = (flow){0};
}

void flow_copy(flow *messages, int n) {
  const model_state *state = messages->state;
  const data_message *one = &messages->messages[n];
  char *at = state->snapshot.bytes + one->offset;
  const segment *first = &messages->segments[one->first_segment];
  for (const segment *next = first; next < first + one->segment_count; next++)
    at += messages->way == TO_WRITERS ? arrays_pack(state, next, at, messages->buffer_bytes)
                                      : arrays_unpack(state, next, at, messages->total_bytes);
}

void flow_snapshot(flow *messages) {
  messages->packed = messages->posted = messages->finished = 0;
  while (messages->packed < messages->message_count && !messages->messages[messages->packed].after)
    flow_copy(messages, messages->packed++);
}
