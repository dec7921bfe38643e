/* The first writer's second role. The leader takes the root's orders, starts jobs on all writers,
 * and does all that only one rank may do to the files. The rank's own thread only passes messages;
 * the metadata thread does the rest, one task at a time and in order.
 *
 * This header has what its parts share. publish.h has its part in writing, and query.h the rest. */
#ifndef SERVER_LEADER_H
#define SERVER_LEADER_H

#include "server/dispatch.h"
#include "server/report.h"
#include "store/sets/catalog.h"
#include "store/sets/history.h"

typedef struct publication publication;

/* The read or the restore that is under way. */
typedef struct {
  set_search search;
  chosen_set chosen; /* kept for later questions, until a set is published */
  bool of_set;
  int *states, count; /* those that have a file to read */
} pending_read;

typedef struct {
  writer_context *writer;
  dispatcher jobs;
  publication *publications; /* oldest first */

  /* Only the metadata thread uses these. */
  token token; /* tells this process's temporary files from those of dead ones */
  catalog catalog;
  history history;
  pending_read reading;
  bool owes_permanent; /* a set that was to be kept for good has failed */
  cost_report report;
} leader;

leader *leader_new(writer_context *writer);
/* It may be NULL. */
void leader_free(leader *self);

/* It takes over the body. */
void leader_reply(const leader *self, message_kind kind, blob body);

#endif
