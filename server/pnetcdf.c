#include "server/pnetcdf.h"

#ifdef CAIRN_HAS_PNETCDF
#include "common/system.h"

#include <pnetcdf.h>
#include <stdlib.h>
#include <string.h>

static void note(const data_stream *stream, const char *action, int status) {
  failure *why = &stream->outcome->why;
  if (status == NC_NOERR || why->code) return;
  failure_set(why, CAIRN_ERR_IO, "%s: writer rank %d cannot %s through PnetCDF: %s", stream->path,
              stream->writer->net->rank, action, ncmpi_strerror(status));
}

static void open_file(pnetcdf_writer *self, const data_stream *stream) {
  MPI_Info hints;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "nc_in_place_swap", "enable"); /* the buffers are not needed afterwards */
  char *lines = text_copy(stream->writer->options.hints), *rest = lines;
  for (char *value; (value = strtok_r(rest, "\n", &rest));) {
    const char *key = strsep(&value, "=");
    if (value) MPI_Info_set(hints, key, value);
  }
  int status = ncmpi_open(stream->writer->net->writers_comm, stream->sink->path, NC_WRITE, hints,
                          &self->file);
  note(stream, "open", status);
  self->open = status == NC_NOERR;
  MPI_Info_free(&hints);
  free(lines);
}

/* A variable's id is its field's number. */
static void put_batch(const pnetcdf_writer *self, const data_stream *stream,
                      const write_batch *chunks) {
  chunk_iterator chunk = chunks->first;
  for (int n = 0; n < chunks->chunk_count; n++, chunk_iterator_next(&chunk)) {
    MPI_Offset start[MAX_DIMS], count[MAX_DIMS];
    for (int d = 0; d < chunk.box.rank; d++) {
      start[d] = chunk.box.start[d];
      count[d] = chunk.box.count[d];
    }
    note(stream, "write",
         ncmpi_iput_vara(self->file, chunk.field, start, count,
                         chunks->staged + chunk.offset - chunk.batch_offset, 0, MPI_DATATYPE_NULL,
                         NULL));
  }
}

/* The window is NULL if this writer has none left. */
static void write_window(pnetcdf_writer *self, const data_stream *stream, const window *slot) {
  if (!self->open) open_file(self, stream);
  if (!self->open) return;
  for (int n = 0; slot && n < slot->batch_count; n++)
    put_batch(self, stream, &slot->batches[n]->chunks);
  note(stream, "write", ncmpi_wait_all(self->file, NC_REQ_ALL, NULL, NULL));
}

/* PnetCDF writes on the rank's own thread, which unlike the disk threads takes signals. */
static void take_step(pnetcdf_writer *self, const data_stream *stream, window *slot) {
  sigset_t before = file_size_signal_block();
  self->finished = !self->flags[ANY_LEFT];
  if (self->finished && self->open) note(stream, "close", ncmpi_close(self->file));
  if (!self->finished && !self->flags[ANY_FAILED]) write_window(self, stream, slot);
  file_size_signal_restore(&before);
  if (slot) window_close(slot);
}

bool pnetcdf_progress(pnetcdf_writer *self, window_ring *ring, const data_stream *stream) {
  window *slot = window_ring_oldest(ring, stream);
  if (!self->reducing) {
    if (slot ? !slot->staged : stream_has_more(stream)) return false;
    self->reducing = true;
    self->flags[ANY_LEFT] = slot != NULL;
    self->flags[ANY_FAILED] = stream->outcome->why.code != CAIRN_OK;
    MPI_Iallreduce(MPI_IN_PLACE, self->flags, PNETCDF_FLAG_COUNT, MPI_INT, MPI_MAX,
                   stream->writer->net->writers_comm, &self->request);
  }
  int reduced;
  MPI_Test(&self->request, &reduced, MPI_STATUS_IGNORE);
  if (!reduced) return false;
  self->reducing = false;
  take_step(self, stream, slot);
  return true;
}

#else

/* cairn_prepare has refused any such state. */
bool pnetcdf_progress(pnetcdf_writer *self, window_ring *ring, const data_stream *stream) {
  (void)ring, (void)stream;
  return self->finished = true;
}

#endif
