/* Moves field data between compute ranks and writers, point to point. This is the one place that
 * knows how those bytes travel. A compute rank and a writer each own one.
 *
 * Both ends post their messages in the same order, so none carries a header. Sends are synchronous:
 * one finishes only once it has been received, which tells the sender that the writer has room. */
#ifndef COMM_TRANSPORT_H
#define COMM_TRANSPORT_H

#include "comm/network.h"

/* They are the messages' MPI tags. */
typedef enum { TO_WRITERS, FROM_WRITERS, AT_START_UP /* no field data yet */ } data_direction;

/* A write is one message for each rank, writer and window. A read is cut into smaller ones, so that
 * a rank can take them all through a buffer that stays in its cache. Both ends ask this before they
 * add to a message, and so cut alike. */
static inline bool transport_message_is_full(data_direction way, int64_t bytes) {
  return way == FROM_WRITERS && bytes >= 384 * 1024;
}

/* Only transport.c looks inside. */
typedef struct {
  network *net;
  request_set in_flight;
} transport;

/* The network must outlive it. */
transport transport_open(network *net);
void transport_free(transport *self);

/* Whether another message may start. */
bool transport_has_room(const transport *self);
/* How many messages have not finished, and the note of the n-th oldest. */
int transport_pending(const transport *self);
const request_note *transport_pending_note(const transport *self, int n);

/* The note has the rank at the other end. The bytes must stay until the message has finished. */
void transport_send(transport *self, data_direction way, request_note note, const char *bytes,
                    int64_t size);
void transport_receive(transport *self, data_direction way, request_note note, char *bytes,
                       int64_t size);

/* Calls `done` for each message that has finished, and returns whether there were any. */
bool transport_test(transport *self, request_callback *done, void *context);

#endif
