/* The checksums that a file's fields have, beside those that they should have. */
#ifndef TOOLS_TALLY_H
#define TOOLS_TALLY_H

#include "tools/frame/report.h"
#include "tools/reading/target.h"

typedef struct {
  uint32_t crc;
  bool had_gone_bad; /* by its set's manifest; only then are its NaNs and infinities counted */
  int64_t nonfinite;
  char *unreadable; /* the error, if its values are too damaged to read */
} field_sum;

typedef struct {
  dataset file;
  const listed_file *listed; /* NULL for a lone file */
  field_sum *sums;           /* by variable */
} tally;

/* Reads every value. Free the tally even if this fails. */
int tally_file(tally *out, const member *file, const char *layout, failure *why);
void tally_free(tally *sums);

/* Tells of each field that differs from the set's listing or, in a lone file, from its own
 * attribute, and returns their names. */
json_t *tally_compare(const invocation *call, const tally *sums, const char *verdict);

#endif
