/* The range and mean of a variable's unpacked values, for `cairn inspect --stats`. */
#ifndef TOOLS_SUMMARY_H
#define TOOLS_SUMMARY_H

#include "store/files/reader.h"

typedef struct {
  int64_t count, nans, missing; /* count leaves out the other two */
  double least, most;
  long double sum;
} summary;

/* One for each variable; the caller frees *out. Those not chosen, or not numbers, count nothing. */
int summarize(const datafile *file, const bool *chosen, summary **out, failure *why);

#endif
