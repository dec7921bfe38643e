/* Output that appears whole or not at all. It is written in a hidden directory beside its path,
 * which an error, Ctrl-C, SIGTERM or SIGHUP removes. What SIGKILL leaves, the next try sweeps.
 *
 *   output out = {.force = option_given(call, "force")};
 *   int code = output_add(&out, path, &temporary file, why);
 *   if (!code) code = write_it(temporary file, why);
 *   return output_finish(&out, code, why);
 *
 * One output is open at a time. */
#ifndef TOOLS_OUTPUT_H
#define TOOLS_OUTPUT_H

#include "common/failure.h"

typedef struct {
  char *path, *temporary;
  char *stage; /* the hidden directory, unless it is an earlier entry's */
} output_entry;

typedef struct {
  bool force; /* replace what exists */
  output_entry *entries;
  int count;
} output;

/* Gives the name, not yet created, under which to write a file or a directory of files. It is
 * valid until output_finish. Call it once for each path that should appear. */
int output_add(output *out, const char *path, const char **temporary, failure *why);

/* If code is CAIRN_OK, syncs every temporary file and gives each its name; otherwise removes them.
 * Returns the first error, in whose message the output's name stands for the temporary file's. */
int output_finish(output *out, int code, failure *why);

#endif
