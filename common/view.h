/* The one routine that moves values: it packs and unpacks tiles, and assembles chunks. A view
 * describes values that lie strided or scattered in memory, and owns none of it. */
#ifndef COMMON_VIEW_H
#define COMMON_VIEW_H

#include "common/box.h"

typedef struct {
  int64_t count;
  int64_t stride;       /* in bytes */
  const int32_t *index; /* the i-th element lies index[i] strides on; NULL: i strides */
} view_axis;

typedef struct {
  char *first;
  int size; /* of an element */
  int rank;
  view_axis axes[MAX_DIMS];
} view;

typedef enum { OUT_OF_VIEW, INTO_VIEW } direction;

/* Copies between a view and an array of the same counts, whose strides are NULL if it is dense. */
void view_copy(const view *from_or_to, direction way, char *array, const int64_t *strides);
/* The same with a dense array, as one of several copies that make `total` bytes before any is read.
 * If that is more than the cache would keep, they go past it. */
void view_stream(const view *from_or_to, direction way, char *array, int64_t total);

#endif
