/* Gives a variable's values as doubles, whatever their type and packing, for the subcommands that
 * compare, summarize or plot them. */
#ifndef TOOLS_NUMBERS_H
#define TOOLS_NUMBERS_H

#include "store/files/reader.h"

/* So many doubles stay in the fastest cache. */
enum { NUMBER_BLOCK = 1024 };

static inline bool is_numeric(const datafile_type *type) {
  return type->plain && type->type != CAIRN_TEXT;
}

/* Text counts as bytes. A 64-bit integer may be rounded. */
void numbers_load(double *out, const char *values, cairn_type type, int64_t count);
/* One value, exactly. */
long double number_exact(const char *value, cairn_type type);
/* One value of a coordinate or a scalar, unpacked; NaN if it has no such number, or that is
 * damaged. Only a fault of the system is an error. */
int number_read(const datafile *file, int variable, int64_t index, double *number, failure *why);
/* An attribute's first number, or `otherwise`. */
double attribute_number(const attribute_list *list, const char *name, double otherwise);
/* Gives value n of an attribute in a variable's type, or returns false if that cannot hold it. */
bool attribute_value_as(const datafile_attribute *item, int64_t n, const datafile_type *type,
                        void *out);

/* What a variable's stored numbers stand for, by the conventions of netCDF and CF. */
enum { MOST_FILLERS = 16 };
typedef struct {
  double fillers[MOST_FILLERS]; /* no value at all: _FillValue or its default, and missing_value */
  int filler_count;
  double scale, offset;
  double wrap; /* what _Unsigned adds to a negative number */
} encoding;
encoding encoding_of(const datafile_variable *variable);

static inline bool is_packed(const encoding *how) { return how->scale != 1 || how->offset != 0; }

static inline bool is_filler(const encoding *how, double stored) {
  for (int n = 0; n < how->filler_count; n++)
    if (stored == how->fillers[n]) return true;
  return false;
}

static inline double unpack(const encoding *how, double stored) {
  if (stored < 0) stored += how->wrap;
  return is_packed(how) ? stored * how->scale + how->offset : stored;
}

#endif
