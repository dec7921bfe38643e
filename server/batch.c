#include "server/batch.h"

#include "common/values.h"

#include <stdlib.h>
#include <string.h>

int64_t claim_bytes(data_direction way, const claim *owner, const chunk_iterator *chunk) {
  if (way == TO_WRITERS && is_spare_copy(owner->weight)) return 0;
  return chunk_part_bytes(chunk, owner->elements);
}

/* Copies between a chunk and the messages. Shared edges go in first, to be overwritten by the tile
 * that starts on them. `places` has room for the claims of a cell. */
static void exchange(batch *work, const chunk_iterator *chunk, char *values, char **places) {
  const cell_owners *cell = band_cell(&work->stream->state->band, chunk);
  for (int c = 0; c < cell->claim_count; c++) {
    int p = cell->claims[c].peer;
    int64_t bytes = claim_bytes(work->stream->way, &cell->claims[c], chunk);
    places[c] =
        bytes && work->starts[p] >= 0 ? work->buffer + work->starts[p] + work->taken[p] : NULL;
    work->taken[p] += bytes;
  }
  for (int edges = cell->most_edges; edges >= 0; edges--)
    for (int c = 0; c < cell->claim_count; c++) {
      if (!places[c] || cell->claims[c].edges != edges) continue;
      view area = claim_view(&cell->claims[c], chunk, values);
      if (work->stream->way == TO_WRITERS)
        view_copy(&area, INTO_VIEW, places[c], NULL);
      else
        view_stream(&area, OUT_OF_VIEW, places[c], work->window_bytes);
    }
}

/* Gives a value to whatever no claim covers: holes, and the padding of a chunk at the edge. */
static void fill_background(const batch *work, const chunk_iterator *chunk, char *values) {
  const field *of = &chunk->plan->schema->fields[chunk->field];
  int size = type_size(of->type);
  if (band_cell(&work->stream->state->band, chunk)->has_holes) {
    view all = {values, size, 1, {{chunk->bytes / size, size, NULL}}};
    view_copy(&all, INTO_VIEW, (char *)&of->hole_value, &(int64_t){0});
  } else if (shape_volume(of->rank, chunk->box.count) * size < chunk->bytes) {
    memset(values, 0, chunk->bytes);
  }
}

int batch_result(const batch *work, int code, failure *why) {
  const data_stream *of = work->stream;
  if (!code) return CAIRN_OK;
  return FAIL(why, code, "%s: field \"%s\", on writer rank %d: %s", of->path,
              of->state->schema.fields[work->chunks.first.field].name, of->writer->net->rank,
              why->message);
}

int batch_write(task *work, workspace *space) {
  batch *self = (batch *)work;
  const field *fields = self->stream->state->schema.fields;
  TRY(batch_result(self, pages_map(&space->chunk, WORKSPACE_BYTES, &work->why), &work->why));
  char *buffer = self->chunks.values = space->chunk.bytes;
  char **places = NEW(char *, self->stream->state->band.most_claims);
  int64_t filled = 0;
  chunk_iterator chunk = self->chunks.first;
  for (int n = 0; n < self->chunks.chunk_count; n++, chunk_iterator_next(&chunk)) {
    int64_t at = chunk.offset - chunk.batch_offset;
    memset(buffer + filled, 0, at - filled);
    fill_background(self, &chunk, buffer + at);
    exchange(self, &chunk, buffer + at, places);
    const field *of = &fields[chunk.field];
    const int64_t *room = chunk.plan->fields[chunk.field].chunk;
    self->shares[n].digest = (field_digest){
        checksum_share(of->shape, &chunk.box, room, type_size(of->type), buffer + at),
        count_nonfinite(&chunk.box, room, of->type, buffer + at)};
    filled = at + chunk.bytes;
  }
  free(places);
  self->chunks.space = space;
  return batch_result(
      self, self->stream->sink->format->write(self->stream->sink, &self->chunks, &work->why),
      &work->why);
}

int batch_read(task *work, workspace *space) {
  batch *self = (batch *)work;
  char **places = NEW(char *, self->stream->state->band.most_claims), *values;
  int code = CAIRN_OK;
  chunk_iterator chunk = self->chunks.first;
  for (int n = 0; !code && n < self->chunks.chunk_count; n++, chunk_iterator_next(&chunk)) {
    code = source_read(self->stream->source, &chunk, space, &values, &self->shares[n].digest,
                       &work->why);
    if (!code) exchange(self, &chunk, values, places);
  }
  free(places);
  return code;
}
