#include "comm/post.h"

#include "common/system.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* One copy serves all who are sent the same body, which may list every chunk of a file. */
struct outgoing {
  int sends, size;
  char bytes[];
};

static outgoing *copy_body(const blob *body) {
  size_t size = body ? body->size : 0;
  if (size > INT_MAX)
    abort_all(&(failure){.code = CAIRN_ERR_USAGE,
                         .message = "a state's description is past 2 GiB; use "
                                    "more writers, or split the state"});
  outgoing *copy = reallocate(NULL, sizeof *copy + size);
  *copy = (outgoing){.size = (int)size};
  if (size) memcpy(copy->bytes, body->bytes, size);
  return copy;
}

static void send_copy(post *mail, int rank, letter_kind kind, outgoing *copy) {
  int n = mail->send_count;
  APPEND(mail->sent, n)->body = copy;
  copy->sends++;
  mail->sent[mail->send_count].rank = rank;
  mail->sends = make_room(mail->sends, mail->send_count, sizeof(MPI_Request));
  MPI_Isend(copy->bytes, copy->size, MPI_BYTE, rank, kind, mail->comm,
            &mail->sends[mail->send_count++]);
  post_ring(mail, rank);
}

void post_send(post *mail, int rank, letter_kind kind, const blob *body) {
  send_copy(mail, rank, kind, copy_body(body));
}

void post_to_children(post *mail, const team *tree, letter_kind kind, const blob *body) {
  outgoing *copy = NULL;
  for (int n = 0; n < team_child_count(tree); n++) {
    if (!copy) copy = copy_body(body);
    send_copy(mail, tree->children[n], kind, copy);
  }
}

/* Even a matched letter may be slow to come: a large one waits for its sender's next MPI call. One
 * thread alone takes letters, so the receive gets the one that the probe saw. */
static bool accept_one(post *mail) {
  int found = 0, size;
  MPI_Status status;
  if (mail->inbox_count < INBOX_SIZE)
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, mail->comm, &found, &status);
  if (!found) return false;
  MPI_Get_count(&status, MPI_BYTE, &size);
  letter *next = &mail->inbox[mail->inbox_count];
  *next = (letter){.source = status.MPI_SOURCE, .kind = status.MPI_TAG};
  MPI_Irecv(blob_extend(&next->body, size), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
            mail->comm, &mail->receives[mail->inbox_count++]);
  return true;
}

static bool is_deliverable(post *mail, int n) {
  for (int earlier = 0; earlier < n; earlier++)
    if (mail->inbox[earlier].source == mail->inbox[n].source) return false;
  int arrived;
  MPI_Test(&mail->receives[n], &arrived, MPI_STATUS_IGNORE);
  return arrived;
}

bool post_receive(post *mail, letter *out) {
  /* Open MPI's probe looks before it makes progress, so what the first one brings in takes two. */
  if (!accept_one(mail)) accept_one(mail);
  for (int n = 0; n < mail->inbox_count; n++) {
    if (!is_deliverable(mail, n)) continue;
    *out = mail->inbox[n];
    if (out->body.size > SHORT_LETTER) post_ring(mail, out->source);
    int later = --mail->inbox_count - n;
    memmove(&mail->inbox[n], &mail->inbox[n + 1], later * sizeof(letter));
    memmove(&mail->receives[n], &mail->receives[n + 1], later * sizeof(MPI_Request));
    return true;
  }
  return false;
}

void post_nudge(post *mail, int rank, nudger *timer) {
  const double first = 0.25, longest = 10;
  double now = seconds_now();
  if (now < timer->next) return;
  char past_eager_limit[8192] = {0};
  if (timer->interval > 0)
    post_send(mail, rank, NUDGE,
              &(blob){.bytes = past_eager_limit, .size = sizeof past_eager_limit});
  timer->interval = MIN(MAX(2 * timer->interval, first), longest);
  timer->next = now + timer->interval;
}

bool post_flush(post *mail) {
  if (!mail->send_count) return true;
  int *indices = NEW(int, mail->send_count), finished, kept = 0;
  MPI_Testsome(mail->send_count, mail->sends, &finished, indices, MPI_STATUSES_IGNORE);
  free(indices);
  for (int n = 0; n < mail->send_count; n++) {
    if (mail->sends[n] == MPI_REQUEST_NULL) {
      if (!--mail->sent[n].body->sends) free(mail->sent[n].body);
      continue;
    }
    mail->sends[kept] = mail->sends[n];
    mail->sent[kept++] = mail->sent[n];
  }
  mail->send_count = kept;
  return !kept;
}

void post_free(post *mail) {
  free(mail->sends);
  free(mail->sent);
  MPI_Comm_free(&mail->comm);
}

/* MPICH tells the launcher only of an abort on MPI_COMM_WORLD. On any other communicator just this
 * rank ends, and srun leaves the rest running. */
void abort_quietly(int code) {
  int started, finished;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (finished) exit(code);
  if (started) {
    await_stderr_read();
    MPI_Abort(MPI_COMM_WORLD, code);
  }
  abort();
}
