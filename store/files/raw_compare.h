/* Compares two open files by their stored bytes, for `cairn diff`. Files that one program wrote
 * usually store a variable alike. Equal bytes then mean equal values, with nothing to gather, swap
 * or inflate. The datafiles must outlive the comparison. */
#ifndef STORE_FILES_RAW_COMPARE_H
#define STORE_FILES_RAW_COMPARE_H

#include "store/files/reader.h"

typedef struct {
  const datafile *files[2];
  disk_file disks[2];
} raw_comparison;

/* It cannot fail. If a file does not open, as split output does not, no box is found equal. */
void raw_compare_start(raw_comparison *out, const datafile *const files[2]);
void raw_compare_end(raw_comparison *raw);

/* True only if the box has the same bytes in both files. False says nothing of the values, and
 * leaves any error for a proper read to name. */
bool raw_compare_equal(const raw_comparison *raw, const int variables[2], const box *part,
                       workspace spaces[2]);

/* Whether the variable is stored compressed, or in a way that only a library can read. */
bool variable_is_filtered(const datafile *file, int variable);

#endif
