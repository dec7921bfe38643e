/* A file that convert, split or join reads to write another. It adds up checksums as it is read, so
 * that damage is not copied into an output that has fresh ones. The target must outlive the input.
 */
#ifndef TOOLS_WRITING_INPUT_H
#define TOOLS_WRITING_INPUT_H

#include "tools/reading/target.h"

#include <stdatomic.h>

/* How much of a variable has been read, and the checksum of that. */
typedef struct {
  _Atomic int64_t count;
  _Atomic uint32_t crc;
} running_sum;

typedef struct {
  datafile file;
  const char *set; /* that it answers to, or NULL */
  running_sum *sums;
  failure *unnoticed; /* of a read by input_counts, for input_verify to report */
} input;

/* Refuses a file that its set disowns, or that has more than a datafile can describe. Close the
 * input even if this fails. */
int input_open(input *out, const target *found, const target_file *file, datafile_options options,
               failure *why);
void input_close(input *from);
/* Reads all of a variable, for the checksum of its values or of their digests. */
int input_sum(const input *from, int variable, uint32_t *crc, failure *why);
/* Once the outputs are written: refuses the input if a variable that they took from is damaged. */
int input_verify(const input *from, failure *why);

/* Whether a variable's values are first, first + step, ... It is false if they cannot be read, and
 * input_verify then fails. */
bool input_counts(const input *from, int variable, double first, double step);

/* A lone file, or a file of a set. Close it even if this fails. */
typedef struct {
  target target;
  input input;
} lone_input;
int lone_open(lone_input *out, const char *path, datafile_options options, failure *why);
void lone_close(lone_input *from);

#endif
