/* A writer, as the rest of the library sees it: a state machine that never blocks. A writer rank
 * loops over it; in inline mode a compute rank does so while it waits. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "comm/network.h"
#include "common/plan.h"
#include "store/sets/retention.h"

/* The settings that a writer acts on. The texts outlive it; "" is none. */
typedef struct {
  int64_t memory;
  const char *directory, *start_from;
  bool directory_given;
  retention_policy retention;
  bool overwrite, allow_narrowing;
  const char *hints; /* for MPI-IO, as lines of key=value */
  bool log;
  const char *stats_file, *trace_file;
} server_options;

typedef struct server server;

/* How writers with this much memory want a state cut, which senders must know too. */
plan_options server_plan_options(const schema *state, const network *net, int64_t memory);
int server_disk_threads(int64_t memory);

int server_start(server **out, network *net, const server_options *options, failure *why);
void server_stop(server *self);

/* Takes a letter for a writer or the leader. */
void server_receive(server *self, letter *arrived);
/* Returns whether anything moved. */
bool server_progress(server *self);
/* Call in each of the watchdog's rounds. */
void server_watch(server *self);
/* Sleeps, for less if there is work. */
void server_nap(server *self, pace *wait, bool moved);

/* Loops until the model finalizes, and tells the root whenever count_signals has moved on. Fails if
 * cairn_init failed on the compute ranks. */
int server_run(server *self, unsigned (*count_signals)(uint64_t), uint64_t among, failure *why);

#endif
