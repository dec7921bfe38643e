/* Moves the windows' messages.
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
    pages_unmap(&windows->windows[n].next_buffer);
    pages_unmap(&windows->windows[n].next_staging);
  }
  free(windows);
}

int transfer_reserve(transfer *windows, const writer_state *state, failure *why) {
  int64_t message_bytes, staged_bytes;
  window_measure_state(state, &message_bytes, &staged_bytes);
  for (int n = 0; n < WINDOW_COUNT; n++)
    TRY(window_reserve(&windows->windows[n], message_bytes, staged_bytes, why));
  return CAIRN_OK;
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

static void post_message(transfer *self, window *slot, const message *next) {
  const job *work = slot->job;
  /* An empty message tells the rank to leave its arrays alone. */
  bool empty = work->kind == READING && work->why.code;
  char *bytes = empty ? NULL : slot->buffer.bytes + slot->starts[next->peer] + next->offset;
  int size = empty ? 0 : (int)next->bytes, rank = work->state->band.peers[next->peer].rank;
  MPI_Comm comm = work->server->net->data;
  MPI_Request *request = &self->requests[self->in_flight];
  if (work->kind == WRITING)
    MPI_Irecv(bytes, size, MPI_BYTE, rank, TAG_WRITE, comm, request);
  else
    MPI_Issend(bytes, size, MPI_BYTE, rank, TAG_READ, comm, request);
  post_ring(&work->server->net->mail, rank);
  self->ranks[self->in_flight] = rank;
  self->owners[self->in_flight++] = slot;
  slot->messages_left++;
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
  int first = slot->next_message;
  while (slot->next_message < slot->message_count && self->in_flight < IN_FLIGHT_LIMIT) {
    const message *next = &slot->messages[slot->next_message++];
    if (slot->starts[next->peer] >= 0) post_message(self, slot, next);
  }
  slot->all_posted = slot->next_message == slot->message_count;
  self->posted += slot->all_posted;
  return slot->all_posted || slot->next_message != first;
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
    window_open(next, current);
    windows->opened++;
  }
  moved |= post_messages(windows);
  moved |= test_messages(windows);
  for (int n = 0; n < WINDOW_COUNT; n++) moved |= window_settle(&windows->windows[n]);
  return moved;
}
