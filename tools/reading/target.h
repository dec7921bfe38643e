/* What a path on the command line stands for: a lone file, a set, or one file of a set. Each
 * subcommand that reads files starts here. A target owns its manifest, and its files point into
 * that. */
#ifndef TOOLS_TARGET_H
#define TOOLS_TARGET_H

#include "store/files/reader.h"
#include "store/sets/set.h"
#include "tools/command.h"

#define LAYOUT_OPTION                                                                              \
  { "layout", "FILE", "the bin2nc YAML that describes a GEOS binary file", NULL }

/* One file, or the pieces of a split one. */
typedef struct {
  char *path;
  listed_file *listed; /* its first piece; NULL for a lone file */
  int piece_count;
} target_file;

/* A file of a set answers to the manifest, even when it is named alone. */
typedef struct {
  char *set;  /* NULL for a lone file */
  bool whole; /* the set itself was named */
  manifest manifest;
  target_file *files;
  int count;
} target;

/* Free the target even if this fails. */
int target_find(target *out, const char *typed, failure *why);
void target_free(target *found);

/* Refuses a set that has not exactly one file. */
int target_check_single(const target *found, failure *why);

/* A directory that is neither a set nor a split file. */
bool path_is_plain_directory(const char *path);

/* Checks its size and header against the manifest, if it has one. */
int target_file_check(const target *found, const target_file *file, failure *why);

/* Opens it as it stands, with the checksums of its own attributes. Close the datafile
 * even if this fails. */
int target_file_open(datafile *out, const target_file *file, datafile_options options,
                     failure *why);

/* The same, after target_file_check. A file that was named alone is opened even if it has been
 * edited. */
int target_file_open_checked(datafile *out, const target *found, const target_file *file,
                             datafile_options options, failure *why);

#endif
