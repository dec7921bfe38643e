/* Writes a window of compressed chunks. Its size is known only now, so it asks the leader for that
 * much of the file: many writers fill one file with no gaps. */
#include "server/file_space.h"
#include "server/window.h"

static int64_t staged_bytes(const window *slot) {
  int64_t bytes = 0;
  for (int n = 0; n < slot->batch_count; n++) bytes += slot->batches[n]->load.staged_bytes;
  return bytes;
}

static int write_staged(task *work, workspace *space) {
  (void)space;
  window *slot = (window *)work;
  const disk_file *disk = &slot->job->sink.disk;
  int64_t at = slot->address;
  int code = disk_reserve(disk, at, staged_bytes(slot), &work->why), n = 0;
  for (; !code && n < slot->batch_count; n++) {
    write_batch *batch = &slot->batches[n]->load;
    code = disk_write(disk, batch->staged, batch->staged_bytes, at, &work->why);
    placed_chunk *chunks = (placed_chunk *)(void *)batch->placed.bytes;
    for (int c = 0; c < batch->chunk_count; c++) chunks[c].where.address += at;
    at += batch->staged_bytes;
  }
  return batch_result(slot->batches[MAX(n - 1, 0)], code, &work->why);
}

static void written(task *work) {
  window *slot = (window *)work;
  failure_keep_first(&slot->job->why, &work->why);
  window_close(slot);
}

static void write_at(window *slot, int64_t address) {
  slot->address = address;
  slot->task = (task){.run = write_staged, .finish = written, .path = slot->job->task.path};
  pool_submit(slot->job->server->pool, DISK_QUEUE, &slot->task);
}

void staging_begin(window *slot) {
  job *work = slot->job;
  const schema *state = &work->state->schema;
  slot->staged = true;
  if (writer_format(state) == &pnetcdf_format) return; /* it waits for the other writers */
  /* It asks even if the job has failed, since later windows wait for this one's turn. */
  space_request request = {work->id,          work->server->net->writers.index,
                           slot->number,      slot->index,
                           slot->last_window, work->why.code ? 0 : staged_bytes(slot)};
  blob body = {0};
  PUT(&body, request);
  network *net = work->server->net;
  post_send(&net->mail, net->writers.ranks[0], RESERVE, &body);
  blob_free(&body);
}

void staging_reserved(server *self, blob *reply) {
  window *slot = window_numbered(self->transfer, (int)blob_get_int(reply));
  if (slot->job->why.code)
    window_close(slot);
  else
    write_at(slot, slot->job->sink.region + blob_get_int(reply));
}
