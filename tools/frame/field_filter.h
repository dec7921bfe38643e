/* --select and --drop, for every subcommand that has them: fields by name, or by a shell's pattern.
 * A filter owns its lists of words. */
#ifndef TOOLS_FRAME_FIELD_FILTER_H
#define TOOLS_FRAME_FIELD_FILTER_H

#include "tools/command.h"

#define SELECT_OPTION                                                                              \
  { "select", "FIELDS", "only these fields: names or patterns, with commas between", NULL }
#define DROP_OPTION                                                                                \
  { "drop", "FIELDS", "all but these fields", NULL }

typedef struct {
  word_list wanted, dropped;
  bool *matched; /* for each that is wanted, then each that is dropped */
} field_filter;

field_filter field_filter_make(const invocation *call);
bool field_filter_has(field_filter *chosen, const char *field);
bool field_filter_drops(const field_filter *chosen, const char *field);

/* Once every field has been offered: refuses a name that matched none, since a slip of the keys
 * would otherwise look like a clean result. */
int field_filter_check(const field_filter *chosen, const char *path, failure *why);
void field_filter_free(field_filter *chosen);

int refuse_field(const char *path, const char *field, failure *why);

#endif
