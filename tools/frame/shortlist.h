/* --select and --drop: fields by name, or by a shell's pattern. */
#ifndef TOOLS_SHORTLIST_H
#define TOOLS_SHORTLIST_H

#include "tools/command.h"

#define SELECT_OPTION                                                                              \
  { "select", "FIELDS", "only these fields: names or patterns, with commas between", NULL }
#define DROP_OPTION                                                                                \
  { "drop", "FIELDS", "all but these fields", NULL }

typedef struct {
  word_list wanted, dropped;
  bool *matched; /* for each that is wanted, then each that is dropped */
} shortlist;

shortlist shortlist_make(const invocation *call);
bool shortlist_has(shortlist *chosen, const char *field);
bool shortlist_drops(const shortlist *chosen, const char *field);

/* Once every field has been offered: refuses a name that matched none, since a slip of the keys
 * would otherwise look like a clean result. */
int shortlist_check(const shortlist *chosen, const char *path, failure *why);
void shortlist_free(shortlist *chosen);

int refuse_field(const char *path, const char *field, failure *why);

#endif
