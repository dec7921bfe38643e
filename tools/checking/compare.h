/* Compares the values of two variables, which may differ in type and in how they are stored, for
 * diff and plot. A comparison borrows its two open files. */
#ifndef TOOLS_COMPARE_H
#define TOOLS_COMPARE_H

#include "store/files/reader.h"

/* Values agree if |a - b| <= absolute + relative * max(|a|, |b|), or both are NaN. */
typedef struct {
  bool given; /* if not, values of one type must agree in every bit */
  double absolute, relative;
} tolerance;

typedef struct {
  int64_t count;
  /* The first of the largest. It is infinite where only one value is NaN. */
  double largest;
  int64_t at; /* in row-major order */
  long double values[2];
} difference;

typedef struct {
  const datafile *files[2];
  int variables[2];
  tolerance allowed;
  difference found;
} comparison;

static inline const datafile_variable *compared(const comparison *pair, int side) {
  return &pair->files[side]->variables[pair->variables[side]];
}

bool shapes_agree(const comparison *pair);
/* A box of one variable, as a box of another whose shape agrees. */
box box_in(const datafile_variable *to, const datafile_variable *from, const box *part);

bool types_equal(const datafile_type *a, const datafile_type *b);
/* They are equal, or both are numbers. */
bool types_comparable(const comparison *pair);

/* If either is packed, it is the unpacked values that are compared, and a missing one is NaN. */
bool either_is_packed(const comparison *pair);

/* Fills in `found` of each pair whose shapes agree and whose types are comparable. All are of the
 * same two files. */
int compare_all(comparison *pairs, int count, failure *why);

#endif
