/* Publishes named files that belong together, and makes sure that they are read together. Renames
 * cannot be made in one step, so a journal lets the next job finish them. A lone file is a group of
 * one. The leader and the command call this, and keep owning the paths that they pass. */
#ifndef STORE_GROUP_H
#define STORE_GROUP_H

#include "store/named.h"

typedef struct {
  const char *temporary, *path;
  bool overwrite;
  int content; /* files that differ in this may not share a path */
} group_file;

/* Clears up after dead jobs beside path, and gives the name to write under; the caller frees it. */
char *group_begin_file(const char *path, const token *job);

/* The temporary files must be synced. After a failure the caller removes them, unless *begun says
 * that they are now the only files that go with some that have their names. */
int group_publish(const group_file *files, int count, bool *begun, failure *why);

/* Call before looking for a file to read. It finishes the file's group if that was interrupted, and
 * fails if it cannot. */
int group_settle(const char *path, failure *why);

#endif
