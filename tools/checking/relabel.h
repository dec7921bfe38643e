/* Writes checksums into a file that exists. */
#ifndef TOOLS_RELABEL_H
#define TOOLS_RELABEL_H

#include "tools/checking/file_sums.h"

/* Whether the variable can have a checksum, and lacks the right one. */
bool needs_label(const file_sums *sums, int variable);

/* Copies the file to a new one, and gives that the labels it needs. Errors are bare. */
int write_labelled_copy(const file_sums *sums, const char *path, failure *why);

#endif
