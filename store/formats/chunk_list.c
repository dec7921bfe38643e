#include "store/formats/chunk_list.h"

#include <stdlib.h>
#include <string.h>

static placed_chunk *chunk_at(const blob *chunks, size_t at) {
  return at < chunks->size ? (placed_chunk *)(void *)(chunks->bytes + at) : NULL;
}

static int by_place(const void *a, const void *b) {
  const placed_chunk *x = a, *y = b;
  if (x->where.piece != y->where.piece) return x->where.piece - y->where.piece;
  if (x->field != y->field) return x->field - y->field;
  for (int d = 0; d < MAX_DIMS; d++)
    if (x->start[d] != y->start[d]) return x->start[d] < y->start[d] ? -1 : 1;
  return 0;
}

void chunks_sort(blob *chunks) {
  if (chunks->size)
    qsort(chunks->bytes, chunks->size / sizeof(placed_chunk), sizeof(placed_chunk), by_place);
}

chunk_list chunk_list_planned(const plan *the_plan, const int64_t *regions, int first, int end) {
  chunk_list list = {.regions = regions, .iterators = NEW(chunk_iterator, end - first)};
  for (int w = first; w < end; w++) {
    list.iterators[list.iterator_count] = chunk_iterator_start(the_plan, w, NULL);
    chunk_iterator_next(&list.iterators[list.iterator_count++]);
  }
  return list;
}

chunk_list chunk_list_reported(blob *reports, int piece) {
  chunk_list list = {.held = *reports};
  for (const placed_chunk *next;
       (next = chunk_at(reports, reports->at)) && next->where.piece == piece;)
    reports->at += sizeof *next;
  list.held.size = reports->at;
  return list;
}

static void work_out(chunk_list *list, int field) {
  list->held.size = list->held.at = 0;
  for (chunk_iterator *chunk = list->iterators; chunk < list->iterators + list->iterator_count;
       chunk++)
    for (; chunk->field == field; chunk_iterator_next(chunk)) {
      placed_chunk placed = {
          .field = field,
          .where = {.address = list->regions[chunk->writer] + chunk->offset, .size = chunk->bytes}};
      memcpy(placed.start, chunk->box.start, chunk->box.rank * sizeof *placed.start);
      PUT(&list->held, placed);
    }
  chunks_sort(&list->held);
}

const placed_chunk *chunk_list_take(chunk_list *list, int field, int64_t *count) {
  if (list->iterators) work_out(list, field);
  blob *held = &list->held;
  const placed_chunk *first = chunk_at(held, held->at);
  for (*count = 0; !blob_ended(held) && first[*count].field == field; ++*count)
    held->at += sizeof *first;
  return first;
}

int64_t chunk_list_end(const chunk_list *list) {
  int64_t end = 0;
  const placed_chunk *chunk;
  for (size_t at = list->held.at; (chunk = chunk_at(&list->held, at)); at += sizeof *chunk)
    end = MAX(end, chunk->where.address + chunk->where.size);
  return end;
}

void chunk_list_free(chunk_list *list) {
  if (list->iterators) blob_free(&list->held);
  free(list->iterators);
}
