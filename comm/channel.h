/* Sends and receives control messages. Nothing here blocks, and each sender's messages arrive in
 * order. The network owns the channel. */
#ifndef COMM_CHANNEL_H
#define COMM_CHANNEL_H

#include "comm/message.h"
#include "comm/requests.h"
#include "comm/team.h"
#include "comm/waiting.h"

enum { INBOX_SIZE = 16 };

typedef struct {
  MPI_Comm comm;
  wakeups wakeups;
  request_set sends;
  MPI_Request receives[INBOX_SIZE];
  control_message inbox[INBOX_SIZE];
  int inbox_count;
} channel;

/* These two take over the body, and free it once it has left. */
void channel_send(channel *control, int rank, message_kind kind, blob body);
void channel_send_to_children(channel *control, const team *tree, message_kind kind, blob body);

/* The caller frees the message's body. */
bool channel_receive(channel *control, control_message *out);

/* Sends a nudge if waiting.h says that one is due. */
void channel_nudge(channel *control, int rank, nudge_timer *timer);

/* Returns whether everything sent has left. */
bool channel_flush(channel *control);
/* Collective. */
void channel_close(channel *control);

#endif
