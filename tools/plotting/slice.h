/* Reads one level of a field, or of the difference between two, into a picture small enough to
 * paint. plot.c owns the picture. */
#ifndef TOOLS_SLICE_H
#define TOOLS_SLICE_H

#include "tools/checking/compare.h"
#include "tools/plotting/picture.h"

typedef struct {
  comparison fields;       /* the second file is NULL unless it is to be subtracted */
  int plane_rank;          /* the last 2 dimensions, or the 3 of (6, N, N) */
  int64_t index[MAX_DIMS]; /* in the others */
  bool descending;         /* the first row is the northernmost */
} slice;

static inline const char *slice_dim_name(const slice *level, int d) {
  return level->fields.files[0]->dims[compared(&level->fields, 0)->dims[d]].name;
}

/* Of the values, before any were merged into one cell. */
typedef struct {
  int64_t count, missing, not_finite;
  double least, most, least_positive;
} slice_range;

/* Fills in the picture's cells, which the caller frees even if this fails. */
int slice_read(const slice *level, picture *scene, slice_range *range, failure *why);

#endif
