/* format: pnetcdf. The writers hand their windows to PnetCDF together, in rounds.
 *
 * Its calls block, so a round starts with a reduction that does not: no writer enters PnetCDF until
 * all are ready, however long the model takes to send. A writer with nothing left still makes every
 * call. */
#include "server/window.h"

#ifdef CAIRN_HAS_PNETCDF
#include <pnetcdf.h>
#include <stdlib.h>
#include <string.h>

static void note(job *work, const char *action, int status) {
  if (status == NC_NOERR || work->why.code) return;
  failure_set(&work->why, CAIRN_ERR_IO, "%s: writer rank %d cannot %s through PnetCDF: %s",
              work->shown, work->server->net->rank, action, ncmpi_strerror(status));
}

static void open_file(job *work) {
  MPI_Info hints;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "nc_in_place_swap", "enable"); /* the buffers are ours to spoil */
  char *lines = text_copy(work->server->options.hints), *rest = lines;
  for (char *value; (value = strtok_r(rest, "\n", &rest));) {
    const char *key = strsep(&value, "=");
    if (value) MPI_Info_set(hints, key, value);
  }
  int status = ncmpi_open(work->server->net->writers_comm, work->sink.path, NC_WRITE, hints,
                          &work->round.file);
  note(work, "open", status);
  work->round.open = status == NC_NOERR;
  MPI_Info_free(&hints);
  free(lines);
}

/* A variable's id is its field's number. */
static void put_batch(job *work, const write_batch *batch) {
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk)) {
    MPI_Offset start[MAX_DIMS], count[MAX_DIMS];
    for (int d = 0; d < chunk.box.rank; d++) {
      start[d] = chunk.box.start[d];
      count[d] = chunk.box.count[d];
    }
    note(work, "write",
         ncmpi_iput_vara(work->round.file, chunk.field, start, count,
                         batch->staged + chunk.offset - chunk.batch_offset, 0, MPI_DATATYPE_NULL,
                         NULL));
  }
}

static void play_round(job *work, window *slot) {
  if (!work->round.votes[ANY_FAILED]) {
    if (!work->round.open) open_file(work);
    for (int n = 0; work->round.open && slot && n < slot->batch_count; n++)
      put_batch(work, &slot->batches[n]->load);
    if (work->round.open)
      note(work, "write", ncmpi_wait_all(work->round.file, NC_REQ_ALL, NULL, NULL));
  }
  if (slot) window_close(slot);
}

bool collective_progress(job *work) {
  window *slot = window_oldest(work->server->transfer, work);
  if (!work->round.asking) {
    if (slot ? !slot->staged : !chunk_iterator_ended(&work->walk)) return false;
    work->round.asking = true;
    work->round.votes[ANY_LEFT] = slot != NULL;
    work->round.votes[ANY_FAILED] = work->why.code != CAIRN_OK;
    MPI_Iallreduce(MPI_IN_PLACE, work->round.votes, LENGTH(work->round.votes), MPI_INT, MPI_MAX,
                   work->server->net->writers_comm, &work->round.request);
  }
  int agreed;
  MPI_Test(&work->round.request, &agreed, MPI_STATUS_IGNORE);
  if (!agreed) return false;
  work->round.asking = false;
  work->round.pending = work->round.votes[ANY_LEFT];
  if (work->round.pending)
    play_round(work, slot);
  else if (work->round.open)
    note(work, "close", ncmpi_close(work->round.file));
  return true;
}

#else

/* format_check has refused any such state. */
bool collective_progress(job *work) { return work->round.pending = false; }

#endif
