/* One of the few buffers through which all of a writer's data passes. */
#ifndef SERVER_WINDOW_H
#define SERVER_WINDOW_H

#include "server/batch.h"

enum { WINDOW_COUNT = 3 };

/* Some of what a window holds for one peer, or all of it. */
typedef struct {
  int peer;
  int64_t offset, bytes;
} message;

typedef struct window {
  task task; /* that writes what is staged */
  job *job;  /* NULL while it is free */
  int number;
  int64_t index; /* among the job's windows */
  int round;     /* of a window that is read more than once */
  bool last_round, last_window;
  pages buffer;
  int64_t bytes;           /* that are in use */
  int64_t *sizes, *starts; /* of what it holds for each peer */
  message *messages;       /* by peer */
  int message_count, next_message;
  batch **batches;
  int batch_count, batches_left;
  int messages_left;
  bool all_posted, submitted;

  pages staging;
  bool staged;     /* its batches have run, and staging.c has it until it calls window_close */
  int64_t address; /* of its compressed batches */

  /* Larger buffers, which replace those above when it is next opened. */
  pages next_buffer, next_staging;
} window;

/* Makes sure of room for any window of a state that is written. */
int window_reserve(window *slot, int64_t message_bytes, int64_t staged_bytes, failure *why);
/* Gives the room that its largest windows need. */
void window_measure_state(const writer_state *state, int64_t *message_bytes, int64_t *staged_bytes);

/* Takes the job's next window, or the next round of it. */
void window_open(window *slot, job *work);
/* Takes its next step once all its messages and batches are through; returns whether it did. */
bool window_settle(window *slot);
void window_close(window *slot);

/* transfer.c */
window *window_numbered(transfer *windows, int number);
/* The first open window of a job, or with NULL, of any. NULL if there is none. */
window *window_oldest(transfer *windows, const job *work);

/* staging.c */
void staging_begin(window *slot);

#endif
