/* What all parts of one writer share: its network, its threads and the states that it knows.
 * server.c owns it, and the jobs and the leader keep a pointer. */
#ifndef SERVER_WRITER_H
#define SERVER_WRITER_H

#include "comm/network.h"
#include "common/band.h"
#include "server/options.h"
#include "store/source.h"

/* A state, as a writer knows it. */
typedef struct {
  schema schema;
  plan plan;
  band band;
  control_message *claims; /* which may come before the plan does */
  int claim_count;

  /* Only the leader's metadata thread uses these. */
  header_template named_template, set_template; /* apart, since a set's file has more attributes */
  source mapped;                                /* what the next READ will read */
} writer_state;

typedef struct {
  network *net;
  server_options options;
  pool *pool;
  writer_state **states; /* by number; NULL until heard of */
  int state_count;
} writer_context;

/* Makes the state if it is new. */
writer_state *writer_find_state(writer_context *writer, int number);
/* Forgets all but the claims, before it is planned anew. */
void writer_state_clear(writer_state *state);
void writer_free_states(writer_context *writer);

#endif
