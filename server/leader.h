/* The first writer's second role: it takes the root's orders, starts jobs, and does all that only
 * one rank may do to the files. Its own thread only passes letters; the clerk does the rest, in
 * order. */
#ifndef SERVER_LEADER_H
#define SERVER_LEADER_H

#include "server/report.h"
#include "server/store/catalog.h"
#include "server/writer.h"

typedef struct {
  failure why;
  double starved;
  blob *rest; /* each field's checksum, then the chunks that were placed */
} job_result;

/* The caller frees them. */
uint32_t *job_result_crcs(const job_result *result, const schema *state);

typedef void job_callback(void *context, const job_result *result);

typedef struct {
  int64_t id;
  job_callback *done;
  void *context;
  int64_t reserved; /* bytes of compressed data */
} started_job;

typedef struct publication publication;

struct leader {
  server *server;
  started_job *started;
  int started_count;
  int64_t next_id;
  publication *publications; /* oldest first */

  /* The clerk's alone. */
  token job;
  catalog catalog;
  chosen_set chosen;
  bool owes_permanent; /* a set that was to be kept for good has failed */
  report report;
};

leader *leader_new(server *host);
void leader_free(leader *self);
void leader_receive(leader *self, letter *arrived);

/* Starts a job on every writer, with what has not yet been taken from `details`. */
void leader_start_job(leader *self, job_kind kind, int state, const blob *details,
                      job_callback *done, void *context);
/* Sends the root a failure, or none, and then the rest. */
void leader_reply(leader *self, letter_kind kind, const failure *why, const blob *rest);

/* publish.c */
void publish_write(leader *self, blob *order);
void publish_commit(leader *self, blob *order);

/* query.c */
void query_start(leader *owner, letter *arrived);

#endif
