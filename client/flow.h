/* A flow is a compute rank's messages of field data for one write, or one read, of one state: what
 * is in each, whom it is for, and where it lies in the state's buffer. The state owns its flows,
 * and the mover sends or receives their messages. */
#ifndef CLIENT_FLOW_H
#define CLIENT_FLOW_H

#include "client/arrays.h"
#include "comm/transport.h"

typedef struct {
  int writer;
  int64_t window;
  uint64_t turn; /* among the ranks that have data in that window, as band_turn gives it */
  int first_segment, segment_count;
  int64_t bytes, offset;
  int after; /* how many messages must be finished before its place in the buffer is free */
  bool finished;
} data_message;

typedef struct flow {
  model_state *state;
  data_direction way;
  segment *segments;
  data_message *messages;
  int segment_count, message_count;
  int64_t buffer_bytes, total_bytes;

  int packed, posted, finished; /* how many messages, from the first */
  bool queued;                  /* in the mover, as is the next */
  struct flow *next;
} flow;

/* The second is a cap for flows that the rank waits for anyway: a few messages, which stay in the
 * cache. */
enum { NO_CAP = 0, SMALL_RING = -1 };

/* For a read, wanted has an entry for each field; for a write it is NULL. With a cap on the
 * buffer's bytes, messages take turns in it. */
void flow_make(flow *out, model_state *state, const bool *wanted, int64_t cap);
void flow_free(flow *messages);

/* Packs message n of a write, or unpacks that of a read. */
void flow_copy(flow *messages, int n);
/* Starts a write over, and packs as much as the buffer holds. */
void flow_snapshot(flow *messages);

#endif
