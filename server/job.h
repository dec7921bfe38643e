/* The life of a job on one writer, whatever its kind: plan_job.c, write_job.c and read_job.c each
 * make one kind.
 *
 * Jobs move their data strictly in turn, as the compute ranks do, but one may be syncing while the
 * next is under way. A job that has failed still takes or sends every message, so that no rank is
 * left waiting. When it and the writers below it in the tree have finished, it reports to its
 * parent. */
#ifndef SERVER_JOB_H
#define SERVER_JOB_H

#include "comm/job_messages.h"
#include "server/window_ring.h"

typedef struct job job;

/* What differs between the kinds. A job that moves data must have `close`; the rest may be NULL. */
typedef struct {
  int (*open)(task *, workspace *); /* on a disk thread, when its turn comes */
  /* Work of its own, beside the stream's. Returns whether anything moved. */
  bool (*progress)(job *, window_ring *, bool has_turn);
  int (*close)(task *, workspace *); /* on close_queue, once its data has moved */
  task_queue close_queue;
  void (*free)(job *); /* what the kind has added */
} job_type;

typedef enum { QUEUED, OPENING, MOVING, CLOSING, FINISHED } job_phase;

/* The first member of each kind's struct. */
struct job {
  task task; /* opening, then closing */
  const job_type *type;
  writer_context *writer;
  writer_state *state;
  int64_t id;
  job_phase phase;
  bool busy; /* with work of its own */
  job_outcome outcome;
  data_stream stream; /* its `state` is NULL if the job moves no data */
  int children_left;
  job *next;
};

/* Gives a zeroed struct of this size, with the job at its start filled in. */
void *job_new(size_t size, const job_type *type, writer_context *writer, const job_start *order);
/* For a job that moves data. `wanted` is by field, or NULL for all. */
void job_open_stream(job *work, data_direction way, const char *path, const bool *wanted);

/* It owns its jobs. Start it as {0}. */
typedef struct {
  job *first, *last;
} job_queue;

void job_queue_add(job_queue *jobs, job *work);
/* Takes a DONE from a child in the writers' tree. */
void job_queue_add_report(job_queue *jobs, const job_report *report);
/* Returns whether anything moved. */
bool job_queue_progress(job_queue *jobs, window_ring *ring);

#endif
