#include "common/box.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>

int64_t shape_volume(int rank, const int64_t *shape) {
  int64_t volume = 1;
  for (int d = 0; d < rank; d++) volume *= shape[d];
  return volume;
}

void shape_strides(int rank, const int64_t *shape, int64_t unit, int64_t *strides) {
  for (int d = rank - 1; d >= 0; d--) {
    strides[d] = unit;
    unit *= shape[d];
  }
}

bool shape_advance(int rank, const int64_t *shape, int64_t *index) {
  for (int d = rank - 1; d >= 0; d--) {
    if (++index[d] < shape[d]) return true;
    index[d] = 0;
  }
  return false;
}

int box_runs(const box *part, int size, const int64_t *strides, const int64_t *other_strides,
             int64_t *run) {
  int outer = part->rank;
  for (*run = size; outer > 0 && *run == strides[outer - 1] && *run == other_strides[outer - 1];)
    *run *= part->count[--outer];
  return outer;
}

int64_t grid_count(int rank, const int64_t *shape, const int64_t *piece) {
  int64_t count = 1;
  for (int d = 0; d < rank; d++) count *= divide_up(shape[d], piece[d]);
  return count;
}

void grid_box(int rank, const int64_t *shape, const int64_t *piece, int64_t number, int64_t *start,
              int64_t *count) {
  for (int d = rank - 1; d >= 0; d--) {
    int64_t pieces = divide_up(shape[d], piece[d]);
    start[d] = number % pieces * piece[d];
    count[d] = MIN(piece[d], shape[d] - start[d]);
    number /= pieces;
  }
}

shape_text shape_format(int rank, const int64_t *shape, const char *separator) {
  shape_text out = {"scalar"};
  size_t at = 0;
  for (int d = 0; d < rank && at < sizeof out.text; d++)
    at += snprintf(out.text + at, sizeof out.text - at, "%s%" PRId64, d ? separator : "", shape[d]);
  return out;
}
