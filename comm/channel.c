#include "comm/channel.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* One body serves all who are sent it, since it may list every chunk of a file. */
typedef struct {
  blob body;
  int sends;
} shared_body;

static shared_body *share_body(blob body) {
  if (body.size > INT_MAX)
    abort_all(&(failure){.code = CAIRN_ERR_USAGE,
                         .message = "a state's description is past 2 GiB; use "
                                    "more writers, or split the state"});
  return duplicate(&(shared_body){body, 0}, sizeof(shared_body));
}

static void send_shared(channel *control, int rank, message_kind kind, shared_body *shared) {
  shared->sends++;
  MPI_Isend(shared->body.bytes, (int)shared->body.size, MPI_BYTE, rank, kind, control->comm,
            request_set_add(&control->sends, (request_note){.rank = rank, .owner = shared}));
  wakeups_wake(&control->wakeups, rank);
}

static void finish_send(void *unused, const request_note *note, int received) {
  (void)unused, (void)received;
  shared_body *shared = note->owner;
  if (--shared->sends) return;
  blob_free(&shared->body);
  free(shared);
}

void channel_send(channel *control, int rank, message_kind kind, blob body) {
  send_shared(control, rank, kind, share_body(body));
}

void channel_send_to_children(channel *control, const team *tree, message_kind kind, blob body) {
  int count = team_child_count(tree);
  if (!count) {
    blob_free(&body);
    return;
  }
  shared_body *shared = share_body(body);
  for (int n = 0; n < count; n++) send_shared(control, tree->children[n], kind, shared);
}

/* Even a matched message may be slow to come: a large one waits for its sender's next MPI call. One
 * thread alone receives, so the receive gets the message that the probe saw. */
static bool accept_one(channel *control) {
  int found = 0, size;
  MPI_Status status;
  if (control->inbox_count < INBOX_SIZE)
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, control->comm, &found, &status);
  if (!found) return false;
  MPI_Get_count(&status, MPI_BYTE, &size);
  control_message *next = &control->inbox[control->inbox_count];
  *next = (control_message){.source = status.MPI_SOURCE, .kind = status.MPI_TAG};
  MPI_Irecv(blob_extend(&next->body, size), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
            control->comm, &control->receives[control->inbox_count++]);
  return true;
}

static bool is_deliverable(channel *control, int n) {
  for (int earlier = 0; earlier < n; earlier++)
    if (control->inbox[earlier].source == control->inbox[n].source) return false;
  int arrived;
  MPI_Test(&control->receives[n], &arrived, MPI_STATUS_IGNORE);
  return arrived;
}

bool channel_receive(channel *control, control_message *out) {
  /* Open MPI's probe looks for a message before it makes progress, so a second one finds what the
   * first has brought in. */
  if (!accept_one(control)) accept_one(control);
  for (int n = 0; n < control->inbox_count; n++) {
    if (!is_deliverable(control, n)) continue;
    *out = control->inbox[n];
    if (out->body.size > SHORT_MESSAGE_BYTES) wakeups_wake(&control->wakeups, out->source);
    int later = --control->inbox_count - n;
    memmove(&control->inbox[n], &control->inbox[n + 1], later * sizeof(control_message));
    memmove(&control->receives[n], &control->receives[n + 1], later * sizeof(MPI_Request));
    return true;
  }
  return false;
}

void channel_nudge(channel *control, int rank, nudge_timer *timer) {
  if (!nudge_is_due(timer)) return;
  blob filler = {0};
  memset(blob_extend(&filler, NUDGE_BYTES), 0, NUDGE_BYTES);
  channel_send(control, rank, NUDGE, filler);
}

bool channel_flush(channel *control) {
  request_set_test(&control->sends, finish_send, NULL);
  return !control->sends.count;
}

void channel_close(channel *control) {
  wakeups_close(&control->wakeups);
  request_set_free(&control->sends);
  MPI_Comm_free(&control->comm);
}
