/* A writer, as the client sees it: a state machine that never blocks. A writer rank loops over it.
 * In inline mode, a compute rank runs it while it waits. The first writer's has the leader in it
 * too. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "comm/network.h"
#include "server/budget.h"
#include "server/options.h"

typedef struct server server;

/* The network must outlive it. Stop it even if this fails. */
int server_start(server **out, network *net, const server_options *options, failure *why);
void server_stop(server *self);

/* Takes a control message for a writer or the leader. It may take over the body. */
void server_receive(server *self, control_message *arrived);
/* Returns whether anything moved. */
bool server_progress(server *self);
/* Call at the start of each of the watchdog's periods. */
void server_watch(server *self);
/* One sleep of a wait. It is shorter while there is work. */
void server_sleep(server *self, backoff *wait, bool moved);

/* Loops until the model finalizes, and tells the root whenever count_signals has moved on. Fails if
 * cairn_init failed on the compute ranks. */
int server_run(server *self, unsigned (*count_signals)(uint64_t), uint64_t among, failure *why);

#endif
