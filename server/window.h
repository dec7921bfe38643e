/* One of the few buffers through which all of a writer's data passes. It holds some consecutive
 * batches of a stream, as one message for each peer. In a write the messages come first, and then
 * the batches go to the disk threads; in a read it is the other way round. The window ring owns the
 * windows, and moves their messages. */
#ifndef SERVER_WINDOW_H
#define SERVER_WINDOW_H

#include "server/batch.h"

/* What a window holds for one peer or, in a read, some of that. */
typedef struct {
  int peer;
  int64_t offset, bytes;
} peer_message;

typedef struct window {
  task task;           /* that writes what is staged */
  data_stream *stream; /* NULL while it is free */
  int64_t index;       /* among the stream's windows */
  bool is_last;
  bool first_pass, only_pass;
  uint64_t hash; /* of what this pass has read */

  pages buffer;
  int64_t bytes;           /* that are in use */
  int64_t *sizes, *starts; /* of what it holds for each peer */
  peer_message *messages;  /* in the order of the peers */
  int message_count, next_message, messages_left;
  bool all_posted;
  batch **batches;
  int batch_count, batches_left;
  bool submitted;

  /* For a stream that stages. Once the batches have run, the job has the window until it calls
   * window_close. */
  pages staging;
  bool staged, space_asked;
  int64_t offset; /* in the file's data */

  /* Larger buffers, which replace those above when it is next opened. */
  pages next_buffer, next_staging;
} window;

/* Gives the room that a state's largest windows need in a write. */
void window_measure_state(const writer_state *state, int64_t *message_bytes, int64_t *staged_bytes);
int window_reserve(window *slot, int64_t message_bytes, int64_t staged_bytes, failure *why);

/* Takes the stream's next window, or the next pass over it. */
void window_open(window *slot, data_stream *stream);
/* Takes its next step once all its messages and batches are through; returns whether it did. */
bool window_advance(window *slot);
void window_close(window *slot);
void window_free(window *slot);

#endif
