/* A variable's values as doubles, whatever their type. */
#ifndef TOOLS_NUMBERS_H
#define TOOLS_NUMBERS_H

#include "tools/reading/dataset.h"

/* So many doubles stay in the fastest cache. */
enum { NUMBER_BLOCK = 1024 };

static inline bool is_numeric(const dataset_type *type) {
  return type->plain && type->type != CAIRN_TEXT;
}

/* Text counts as bytes. A 64-bit integer may be rounded. */
void numbers_load(double *out, const char *values, cairn_type type, int64_t count);
/* One value, exactly. */
long double number_exact(const char *value, cairn_type type);
/* One value of a coordinate or a scalar; NaN if it has no such number, or that cannot be read. */
double number_read(const dataset *file, int variable, int64_t index);

/* The values that stand for no value: _FillValue or its default, and missing_value. NaN for none.
 */
typedef struct {
  double values[2];
} fillers;
fillers fillers_of(const dataset_variable *variable);
static inline bool is_filler(const fillers *all, double x) {
  return x == all->values[0] || x == all->values[1];
}

#endif
