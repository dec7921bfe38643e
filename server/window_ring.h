/* A writer's three windows, which it uses in turn, and the messages that are under way for them.
 * While one window receives, another can be on its way to the disk.
 *
 * Writers and compute ranks alike post their messages in the order of job, window and turn (see
 * band_turn). So the first unfinished message is always posted at both ends, and limits on how many
 * are under way cannot deadlock. */
#ifndef SERVER_WINDOW_RING_H
#define SERVER_WINDOW_RING_H

#include "server/window.h"

enum { WINDOW_COUNT = 3 };

/* Start it with only the transport, opened. */
typedef struct {
  transport transport;
  window windows[WINDOW_COUNT];
  int64_t opened, posted; /* how many windows have been */
  double last_look;
} window_ring;

/* Maps the buffers that writing a state will need, while a failure can still be reported. */
int window_ring_reserve(window_ring *ring, const writer_state *state, failure *why);
void window_ring_free(window_ring *ring);

/* Opens a window of the stream whose turn it is, which may be NULL, and moves those that are open.
 * Returns whether anything moved. */
bool window_ring_progress(window_ring *ring, data_stream *current);

/* The first open window of a stream or, with NULL, of any. NULL if there is none. */
window *window_ring_oldest(window_ring *ring, const data_stream *stream);

#endif
