/* Keeps an output from replacing what the command reads, with or without --force. Paths are
 * compared by the files that they lead to, so links and other spellings make no difference. */
#ifndef TOOLS_OVERWRITE_H
#define TOOLS_OVERWRITE_H

#include "tools/command.h"

/* Refuses the input itself, and what check_not_within does. */
int check_not_input(const char *output, const char *input, failure *why);

/* Refuses a path in an input that is split output, and a directory that holds the input. */
int check_not_within(const char *output, const char *input, failure *why);

/* Refuses the file of --layout, and the manifest of any set. */
int check_not_description(const invocation *call, const char *output, failure *why);

#endif
