/* Computes the checksums of a file's fields, and compares them with those that they should have,
 * for verify and seal. A file_sums owns its open file, and borrows the manifest's listing. */
#ifndef TOOLS_CHECKING_FILE_SUMS_H
#define TOOLS_CHECKING_FILE_SUMS_H

#include "tools/frame/report.h"
#include "tools/reading/target.h"

typedef struct {
  uint32_t crc;
  bool had_nonfinite; /* by its set's manifest; only then are its NaNs and infinities counted */
  int64_t nonfinite;
  char *unreadable; /* the error, if its values are too damaged to read */
} field_sum;

typedef struct {
  datafile file;
  const listed_file *listed; /* NULL for a lone file */
  field_sum *sums;           /* by variable */
} file_sums;

/* Reads every value. Free the sums even if this fails. */
int file_sums_read(file_sums *out, const target_file *file, const char *layout, failure *why);
void file_sums_free(file_sums *sums);

/* Tells of each field that differs from the set's listing or, in a lone file, from its own
 * attribute, and returns their names. */
json_t *file_sums_compare(const invocation *call, const file_sums *sums, const char *words);

#endif
