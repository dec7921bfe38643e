#include "client/mover.h"

#include "client/state.h"

#include <stdlib.h>

mover mover_start(network *net) {
  return (mover){
      .net = net, .transport = transport_open(net), .open_sends = NEW(int, net->writers.count)};
}

void mover_free(mover *self) {
  transport_free(&self->transport);
  free(self->open_sends);
}

void mover_add(mover *self, flow *messages) {
  if (!messages->message_count) return;
  *(self->first ? &self->last->next : &self->first) = messages;
  self->last = messages;
  messages->next = NULL;
  messages->queued = true;
  for (int n = 0; n < messages->message_count; n++) messages->messages[n].finished = false;
}

static bool post_next(mover *self, flow *messages) {
  int n = messages->posted;
  const data_message *next = &messages->messages[n];
  if (!transport_has_room(&self->transport) || messages->finished < next->after ||
      self->open_sends[next->writer] >= messages->state->credits[next->writer])
    return false;
  char *bytes = messages->state->snapshot.bytes + next->offset;
  request_note note = {
      .rank = self->net->writers.ranks[next->writer], .owner = messages, .number = n};
  if (messages->way == FROM_WRITERS) {
    transport_receive(&self->transport, FROM_WRITERS, note, bytes, next->bytes);
  } else {
    if (messages->packed == n) flow_copy(messages, messages->packed++);
    transport_send(&self->transport, TO_WRITERS, note, bytes, next->bytes);
    self->open_sends[next->writer]++;
  }
  messages->posted++;
  return true;
}

static bool post_messages(mover *self) {
  bool moved = false;
  for (flow *messages = self->first; messages; messages = messages->next)
    for (; messages->posted < messages->message_count; moved = true)
      if (!post_next(self, messages)) return moved;
  return moved;
}

static void finish_message(void *context, const request_note *note, int received) {
  mover *self = context;
  flow *messages = note->owner;
  int n = note->number;
  if (messages->way == TO_WRITERS) self->open_sends[messages->messages[n].writer]--;
  if (received) flow_copy(messages, n); /* a writer that has failed sends nothing */
  messages->messages[n].finished = true;
  while (messages->finished < messages->posted && messages->messages[messages->finished].finished)
    messages->finished++;
}

bool mover_progress(mover *self) {
  bool moved = transport_test(&self->transport, finish_message, self);
  moved |= post_messages(self);
  if (moved) self->nudges = (nudge_timer){0};
  if (transport_pending(&self->transport))
    channel_nudge(&self->net->control, transport_pending_note(&self->transport, 0)->rank,
                  &self->nudges);
  /* Flows are posted in order, so none after one that has not begun can have finished. */
  flow *kept = NULL;
  for (flow **at = &self->first; *at && (*at)->posted;) {
    flow *messages = *at;
    messages->queued = messages->finished < messages->message_count;
    if (messages->queued) {
      kept = messages;
      at = &messages->next;
    } else {
      *at = messages->next;
      if (messages == self->last) self->last = kept;
    }
    moved |= !messages->queued;
  }
  return moved;
}
