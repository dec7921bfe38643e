/* Shapes and boxes of row-major arrays. Nothing here allocates. */
#ifndef COMMON_BOX_H
#define COMMON_BOX_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_DIMS = 7 };

typedef struct {
  int rank;
  int64_t start[MAX_DIMS], count[MAX_DIMS];
} box;

int64_t shape_volume(int rank, const int64_t *shape);
void shape_strides(int rank, const int64_t *shape, int64_t unit, int64_t *strides);

/* Steps an index through a shape, last dimension first. Returns false on wrapping to all zeros. */
bool shape_advance(int rank, const int64_t *shape, int64_t *index);

/* Finds the longest run of bytes in which a box is contiguous in two arrays at once. Returns how
 * many dimensions lie outside it. */
int box_runs(const box *part, int size, const int64_t *strides, const int64_t *other_strides,
             int64_t *run);

/* A shape cut into pieces of one size, numbered in row-major order. Those at the end are clipped.
 */
int64_t grid_count(int rank, const int64_t *shape, const int64_t *piece);
void grid_box(int rank, const int64_t *shape, const int64_t *piece, int64_t number, int64_t *start,
              int64_t *count);

/* "72 x 540 x 90" with the separator " x ", or "scalar". */
typedef struct {
  char text[256];
} shape_text;
shape_text shape_format(int rank, const int64_t *shape, const char *separator);

#endif
