/* Letters between ranks. Nothing here blocks, and each sender's letters arrive in order. */
#ifndef COMM_POST_H
#define COMM_POST_H

#include "comm/wire.h"
#include "common/bell.h"
#include "common/blob.h"

#include <mpi.h>

typedef struct {
  int source;
  letter_kind kind;
  blob body;
} letter;

enum { INBOX_SIZE = 16 };
/* A longer letter may not leave, or be seen to have left, until its sender polls again. */
enum { SHORT_LETTER = 256 };

typedef struct outgoing outgoing;

typedef struct {
  MPI_Comm comm;
  MPI_Request *sends;
  struct {
    int rank;
    outgoing *body;
  } * sent;
  int send_count;
  MPI_Request receives[INBOX_SIZE];
  letter inbox[INBOX_SIZE];
  int inbox_count;
  bell *bells; /* by rank; NULL unless the ranks must take turns on one node's cores */
} post;

/* Tells a rank that it has something to poll for. */
static inline void post_ring(const post *mail, int rank) {
  if (mail->bells) bell_ring(&mail->bells[rank]);
}

/* These copy the whole body, which may be NULL. */
void post_send(post *mail, int rank, letter_kind kind, const blob *body);
void post_to_children(post *mail, const team *tree, letter_kind kind, const blob *body);

/* The caller frees the letter's body. */
bool post_receive(post *mail, letter *out);

/* When ranks are slow to poll, Open MPI 5.0's shared memory runs out of fragments, queues its
 * acknowledgements, and retries them only after the next large message. So whoever has waited a
 * while for a send to finish sends one, at growing intervals. Zero the nudger whenever something
 * moves. */
typedef struct {
  double next, interval;
} nudger;
void post_nudge(post *mail, int rank, nudger *timer);

/* Returns whether everything sent has left. */
bool post_flush(post *mail);
void post_free(post *mail);

#endif
