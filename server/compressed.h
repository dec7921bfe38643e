/* Writes the windows of a compressed file. A window's size is known only once its batches are
 * staged, so the writer then asks the leader for that much of the file. Many writers thus fill one
 * file with no gaps. file_space.h is the leader's side. */
#ifndef SERVER_COMPRESSED_H
#define SERVER_COMPRESSED_H

#include "comm/job_messages.h"
#include "server/window_ring.h"

/* Sends a RESERVE for each of the stream's windows that has been staged; returns whether any had.
 */
bool compressed_ask_for_space(window_ring *ring, const data_stream *stream, int64_t job_id);
/* Takes the leader's reply. A disk thread writes the window, which is then closed. */
void compressed_write(window_ring *ring, const space_grant *grant);

#endif
