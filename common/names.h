/* An index from names to numbers, so that finding each of thousands of fields does not take
 * quadratic time. It has its own copies of the names. Start it as {0}, and end it with names_free.
 */
#ifndef COMMON_NAMES_H
#define COMMON_NAMES_H

#include "common/failure.h"

enum { NAME_LIMIT = 240 }; /* netCDF's 256 bytes, less the prefix that it may add */

typedef struct {
  void *tree;
} names;

void names_add(names *index, const char *name, int number);
int names_find(const names *index, const char *name); /* -1 if absent */
void names_free(names *index);

bool is_utf8(const char *text);

/* Refuses what netCDF would refuse, now rather than at the first checkpoint. kind is "field" or
 * the like. A name that passes is also safe as a file's name. */
int name_check(const char *kind, const char *name, failure *why);

#endif
