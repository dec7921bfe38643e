#include "client/state.h"

void mover_add(mover *self, flow *messages) {
  if (!messages->message_count) return;
  *(self->first ? &self->last->next : &self->first) = messages;
  self->last = messages;
  messages->next = NULL;
  messages->queued = true;
  for (int n = 0; n < messages->message_count; n++) messages->messages[n].finished = false;
}

int mover_peer(const mover *self, int n) {
  return self->net->writers.ranks[self->flows[n]->messages[self->numbers[n]].writer];
}

static bool post_next(mover *self, flow *messages) {
  int n = messages->posted;
  const message *next = &messages->messages[n];
  if (self->in_flight == IN_FLIGHT_LIMIT || messages->finished < next->after ||
      self->open_sends[next->writer] >= messages->state->credits[next->writer])
    return false;
  char *bytes = messages->state->snapshot.bytes + next->offset;
  int rank = self->net->writers.ranks[next->writer];
  MPI_Request *request = &self->requests[self->in_flight];
  if (messages->reading) {
    MPI_Irecv(bytes, (int)next->bytes, MPI_BYTE, rank, TAG_READ, self->net->data, request);
  } else {
    if (messages->packed == n) flow_copy(messages, messages->packed++);
    MPI_Issend(bytes, (int)next->bytes, MPI_BYTE, rank, TAG_WRITE, self->net->data, request);
    self->open_sends[next->writer]++;
  }
  if (!messages->reading) post_ring(&self->net->mail, rank);
  self->flows[self->in_flight] = messages;
  self->numbers[self->in_flight++] = messages->posted++;
  return true;
}

static bool post_messages(mover *self) {
  bool moved = false;
  for (flow *messages = self->first; messages; messages = messages->next)
    for (; messages->posted < messages->message_count; moved = true)
      if (!post_next(self, messages)) return moved;
  return moved;
}

static void finish_message(mover *self, flow *messages, int n, const MPI_Status *status) {
  int received = 0;
  if (messages->reading)
    MPI_Get_count(status, MPI_BYTE, &received);
  else
    self->open_sends[messages->messages[n].writer]--;
  if (received) flow_copy(messages, n); /* a writer that has failed sends nothing */
  messages->messages[n].finished = true;
  while (messages->finished < messages->posted && messages->messages[messages->finished].finished)
    messages->finished++;
}

static bool test_messages(mover *self) {
  if (!self->in_flight) return false;
  int indices[IN_FLIGHT_LIMIT], finished, kept = 0;
  MPI_Status statuses[IN_FLIGHT_LIMIT];
  MPI_Testsome(self->in_flight, self->requests, &finished, indices, statuses);
  for (int n = 0; n < finished; n++) {
    finish_message(self, self->flows[indices[n]], self->numbers[indices[n]], &statuses[n]);
    post_ring(&self->net->mail, mover_peer(self, indices[n]));
  }
  for (int n = 0; n < self->in_flight; n++) {
    if (self->requests[n] == MPI_REQUEST_NULL) continue;
    self->requests[kept] = self->requests[n];
    self->flows[kept] = self->flows[n];
    self->numbers[kept++] = self->numbers[n];
  }
  self->in_flight = kept;
  return finished > 0;
}

bool mover_progress(mover *self) {
  bool moved = test_messages(self);
  moved |= post_messages(self);
  if (moved) self->nudger = (nudger){0};
  if (self->in_flight) post_nudge(&self->net->mail, mover_peer(self, 0), &self->nudger);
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
