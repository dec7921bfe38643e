/* The first writer's second role: it takes the root's orders, starts jobs, and does all that only
 * one rank may do to the files. Its own thread only passes letters; the metadata thread does the
 * rest, in order. */
#ifndef SERVER_LEADER_H
#define SERVER_LEADER_H

#include "server/file_space.h"
#include "server/report.h"
#include "server/writer.h"
#include "store/sets/catalog.h"
#include "store/sets/history.h"

typedef struct {
  failure why;
  double starved;
  blob *rest; /* each field's digest, then the chunks that were placed */
} job_result;

/* The caller frees them. */
field_digest *job_result_digests(const job_result *result, const schema *state);

typedef void job_callback(void *context, const job_result *result);

typedef struct {
  int state;
  job_callback *done;
  void *context;
  file_space *space; /* once a writer of compressed data has asked for some */
} started_job;

typedef struct publication publication;

/* The read or the restore that is under way. */
typedef struct {
  set_search search;
  chosen_set chosen; /* kept for later questions, until a set is published */
  bool of_set;
  int *states, count; /* those that have a file to read */
} reading;

struct leader {
  server *server;
  started_job *started; /* in the order of their ids; emptied whenever none is running */
  int started_count, running;
  int64_t next_id;
  publication *publications; /* oldest first */

  /* The metadata thread's alone. */
  token job;
  catalog catalog;
  history history;
  reading reading;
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

/* reading.c, on the metadata thread. Each takes the root's order, and adds to the answer. */
int reading_ask(leader *self, blob *order, blob *answer, failure *why);
int reading_map_files(leader *self, blob *order, blob *answer, failure *why);
int reading_map_set(leader *self, blob *order, blob *answer, failure *why);
/* Once the writers have read every file that was mapped, with their error in why. */
int reading_conclude(leader *self, field_digest *const *digests, failure *why);
/* Keeps the error that should decide the outcome. It is for any thread. */
void reading_note_failure(failure *so_far, const failure *next);
void reading_free(reading *last);

/* query.c */
void query_start(leader *owner, letter *arrived);

#endif
