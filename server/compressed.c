#include "server/compressed.h"

static int64_t staged_bytes(const window *slot) {
  int64_t bytes = 0;
  for (int n = 0; n < slot->batch_count; n++) bytes += slot->batches[n]->chunks.staged_bytes;
  return bytes;
}

/* It asks even if the job has failed, since other writers' windows wait for this one's turn. */
bool compressed_ask_for_space(window_ring *ring, const data_stream *stream, int64_t job_id) {
  network *net = stream->writer->net;
  bool asked = false;
  for (int n = 0; n < WINDOW_COUNT; n++) {
    window *slot = &ring->windows[n];
    if (slot->stream != stream || !slot->staged || slot->space_asked) continue;
    space_request request = {.job = job_id,
                             .writer = net->writers.index,
                             .slot = n,
                             .index = slot->index,
                             .last = slot->is_last,
                             .bytes = stream->outcome->why.code ? 0 : staged_bytes(slot)};
    channel_send(&net->control, network_leader(net), RESERVE, space_request_pack(&request));
    asked = slot->space_asked = true;
  }
  return asked;
}

static int write_staged(task *work, workspace *space) {
  (void)space;
  window *slot = (window *)work;
  sink *file = slot->stream->sink;
  int64_t at = slot->offset;
  int code = sink_reserve(file, at, staged_bytes(slot), &work->why), n = 0;
  for (; !code && n < slot->batch_count; n++) {
    code = sink_write_staged(file, &slot->batches[n]->chunks, at, &work->why);
    at += slot->batches[n]->chunks.staged_bytes;
  }
  return batch_result(slot->batches[MAX(n - 1, 0)], code, &work->why);
}

static void close_written(task *work) {
  window *slot = (window *)work;
  failure_keep_first(&slot->stream->outcome->why, &work->why);
  window_close(slot);
}

void compressed_write(window_ring *ring, const space_grant *grant) {
  window *slot = &ring->windows[grant->slot];
  if (slot->stream->outcome->why.code) {
    window_close(slot);
    return;
  }
  slot->offset = grant->offset;
  slot->task = (task){.run = write_staged, .finish = close_written, .path = slot->stream->path};
  pool_submit(slot->stream->writer->pool, DISK_QUEUE, &slot->task);
}
