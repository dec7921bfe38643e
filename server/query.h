/* The leader's answers to queries, which the model waits for. All but PLAN come only once every
 * earlier write has finished. */
#ifndef SERVER_QUERY_H
#define SERVER_QUERY_H

#include "server/leader.h"

/* It takes over the message's body. The ANSWER is sent when the work is done. */
void query_start(leader *owner, control_message *arrived);

#endif
