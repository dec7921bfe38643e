/* Lists the chunks of a finished file, a field at a time, so that `complete` can index them.
 * Whoever completes the file makes the list and frees it.
 *
 * Writers report where compressed chunks went. The rest lie where the plan says, so they are worked
 * out here: a list of them all would take hundreds of megabytes with thousands of writers. */
#ifndef STORE_FORMATS_CHUNK_LIST_H
#define STORE_FORMATS_CHUNK_LIST_H

#include "store/formats/format.h"

struct chunk_list {
  const int64_t *regions;
  chunk_iterator *iterators; /* one for each writer of the piece */
  int iterator_count;
  blob held; /* placed_chunks */
};

/* For the writers from first to before end. */
chunk_list chunk_list_planned(const plan *the_plan, const int64_t *regions, int first, int end);
/* Borrows those of one piece, from reports that chunks_sort has ordered, and moves past them. */
chunk_list chunk_list_reported(blob *reports, int piece);
void chunks_sort(blob *chunks);

/* Gives a field's chunks, in order, until the next call. Take every field, in turn. */
const placed_chunk *chunk_list_take(chunk_list *list, int field, int64_t *count);
/* Where the last reported chunk ends, or 0. Ask before taking any. */
int64_t chunk_list_end(const chunk_list *list);
void chunk_list_free(chunk_list *list);

#endif
