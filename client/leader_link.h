/* The root's side of its dealings with the leader: what it has ordered, and what it has heard back.
 * Nothing here waits. Every compute rank has a link, but only the root's is used. */
#ifndef CLIENT_LEADER_LINK_H
#define CLIENT_LEADER_LINK_H

#include "client/errors.h"
#include "comm/network.h"

typedef struct {
  int unanswered;    /* orders and queries */
  blob answer;       /* a query_answer, until whoever asked takes it over */
  cairn_stats stats; /* after the newest checkpoint */
  bool signalled;    /* a writer rank has caught a signal */
} leader_link;

/* Takes over the body. On any rank but the root it only frees that. */
void leader_link_send(leader_link *link, network *net, message_kind kind, blob body);
/* Takes a SIGNAL, COMPLETED, PUBLISHED or ANSWER. */
void leader_link_receive(leader_link *link, control_message *arrived, call_errors *errors);

#endif
