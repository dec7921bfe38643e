/* A compute rank's messages of field data. A flow is those of one write or read of one state; the
 * mover posts the flows' messages, strictly in order. */
#ifndef CLIENT_FLOW_H
#define CLIENT_FLOW_H

#include "comm/network.h"

typedef struct model_state model_state;

typedef struct {
  int field, part;
  int64_t layer_group;
} piece;

typedef struct {
  int writer;
  int64_t window;
  uint64_t turn;
  int first_piece, piece_count;
  int64_t bytes, offset;
  int after; /* how many messages must be finished before its place in the buffer is free */
  bool finished;
} message;

typedef struct flow {
  model_state *state;
  bool reading;
  piece *pieces;
  message *messages;
  int piece_count, message_count;
  int64_t buffer_bytes, total_bytes;

  int packed, posted, finished; /* how many, from the first */
  bool queued;
  struct flow *next;
} flow;

/* A cap for flows that the rank waits for anyway: a few messages, which stay in the cache. */
enum { NO_CAP = 0, SMALL_RING = -1 };

/* For a read, wanted has an entry for each field; for a write it is NULL. With a cap, messages take
 * turns in the buffer. */
void flow_make(flow *out, model_state *state, const bool *wanted, int64_t cap);
void flow_free(flow *messages);

/* Copies between one message and the model's arrays. */
void flow_copy(flow *messages, int n);
/* Starts a write over, and packs as much as the buffer holds. */
void flow_snapshot(flow *messages);

typedef struct {
  network *net;
  flow *first, *last;
  int *open_sends; /* by writer */
  MPI_Request requests[IN_FLIGHT_LIMIT];
  flow *flows[IN_FLIGHT_LIMIT];
  int numbers[IN_FLIGHT_LIMIT];
  int in_flight;
  nudger nudger;
} mover;

void mover_add(mover *self, flow *messages);
/* Returns whether anything moved. It touches the model's arrays only for a read, or for a write
 * that is not yet all packed. */
bool mover_progress(mover *self);
/* The rank of the writer that the n-th message in flight is for. */
int mover_peer(const mover *self, int n);

#endif
