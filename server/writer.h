/* A writer's insides. A job is one file to write or read, or one state to plan; the leader starts
 * it on all writers, and hears when all have done their part. */
#ifndef SERVER_WRITER_H
#define SERVER_WRITER_H

#include "common/band.h"
#include "server/pnetcdf_format.h"
#include "server/server.h"
#include "store/sink.h"
#include "store/source.h"

/* A state, as a writer knows it. */
typedef struct {
  schema schema;
  plan plan;
  band band;
  letter *claims; /* which may come before the plan does */
  int claim_count;

  /* On the leader, and there the metadata thread's alone. */
  header_template named_template, set_template; /* apart, since a set's file has more attributes */
  source mapped;                                /* what the next READ will read */
} writer_state;

typedef enum { PLANNING, WRITING, READING } job_kind;
typedef enum { QUEUED, OPENING, MOVING, CLOSING, FINISHED } job_phase;

/* Of a job that goes through PnetCDF. */
enum { ANY_LEFT, ANY_FAILED };
typedef struct {
  bool pending, asking, open;
  int file, votes[2];
  MPI_Request request;
} collective_round;

typedef struct job {
  task task; /* opening, then closing */
  server *server;
  int64_t id;
  job_kind kind;
  job_phase phase;
  writer_state *state;
  failure why;
  field_digest *digests;
  uint64_t rereads; /* 0 at the end if every window that was read again gave the same values */
  double starved;   /* seconds in which the disk had nothing to do */
  int children_left;

  int peers_expected, origin; /* PLANNING */
  char *shown;                /* WRITING: the name that the user will know the file by */
  sink sink;
  blob placed;
  collective_round round;
  source source; /* READING */

  chunk_iterator walk; /* at the first chunk of the next window */
  int next_peer;       /* within that window, if it takes more than one round */
  int rounds;          /* that it has taken so far */
  int open_windows;
  struct job *next;
} job;

typedef struct transfer transfer;
typedef struct leader leader;

struct server {
  network *net;
  server_options options;
  pool *pool;
  writer_state **states; /* by number; NULL until heard of */
  int state_count;
  job *jobs, *newest_job; /* oldest first */
  transfer *transfer;
  leader *leader; /* NULL on the other writers */
  int stuck_rounds;
  bool stopped;
  failure parting;
};

/* How many sends each of its peers may have open to a writer. */
int server_grant(int64_t memory, int peer_count);
writer_state *server_state(server *self, int number);

/* job.c */
void job_start(server *self, blob *order);
void job_child_done(server *self, blob *report);
bool jobs_progress(server *self);

/* planning.c */
void planning_start(job *work, blob *order);
/* Returns false while claims are missing. */
bool planning_finish(job *work);
void writer_state_clear(writer_state *state);

/* staging.c */
void staging_reserved(server *self, blob *reply);

/* collective.c. Returns whether anything moved. */
bool collective_progress(job *work);

/* transfer.c */
transfer *transfer_new(void);
void transfer_free(transfer *windows);
/* Maps the buffers that writing a state will need, while a failure can still be reported. */
int transfer_reserve(transfer *windows, const writer_state *state, failure *why);
/* Opens what windows it can of the job whose turn it is, if any, and moves those that are open. */
bool transfer_progress(server *self, job *current);
bool transfer_is_waiting_on_mpi(const transfer *windows);

#endif
