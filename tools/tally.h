/* What verify and seal share. */
#ifndef TOOLS_TALLY_H
#define TOOLS_TALLY_H

#include "server/store/set.h"
#include "tools/command.h"

#include <string.h>

/* The checksums that a file's fields have, beside those that they should have. */
typedef struct {
  schema schema;
  source source; /* with those in the file's attributes */
  uint32_t *crcs;
} tally;

/* listed is NULL for a lone file. Free the tally even if this fails. */
int tally_file(tally *out, const char *path, const listed_file *listed, failure *why);
void tally_free(tally *sums);

/* Prints the verdict for each field that differs from a set's listing or, with that NULL, from its
 * own attribute. Returns how many there are. */
int tally_compare(const tally *sums, const listed_file *listed, const char *verdict);

/* A file of a set answers to the manifest, even when it is named alone. */
typedef struct {
  char *set;        /* NULL for a lone file */
  const char *only; /* the one file of it that was named, or NULL */
  manifest manifest;
} target;

int target_find(target *out, const char *path, failure *why);
void target_free(target *found);
static inline bool target_has(const target *found, const listed_file *file) {
  size_t length = strcspn(file->name, "/"); /* a split file is named by its directory */
  return !found->only || (!strncmp(found->only, file->name, length) && !found->only[length]);
}

#endif
