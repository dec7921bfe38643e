/* Gives one named file its place, whole or not at all, replacing only the file at its path. group.c
 * publishes files with this, and the leader and the command check a path with it beforehand. */
#ifndef STORE_NAMED_H
#define STORE_NAMED_H

#include "store/paths.h"

/* Other jobs may be writing in the directory, so only age shows that their work is dead. */
enum { ABANDONED_AFTER_SECONDS = 24 * 3600 };

/* Fails if publishing to this path would. */
int named_check(const char *path, bool overwrite, failure *why);

/* The name to write under; the caller frees it. `job` tells this job's temporary files from
 * others'. */
char *named_temporary_path(const char *path, const token *job);
/* Clears the temporary files that dead jobs left beside path. */
void named_sweep(const char *path, const token *job);

/* A file that is replaced stays as private, or as shared, as it was. */
int named_pass_on_permissions(const char *temporary, const char *path, failure *why);

/* The temporary file must be synced. The caller then syncs the directory. */
int named_publish(const char *temporary, const char *path, bool overwrite, failure *why);

/* Saves a temporary file that could not take its path, and adds its new name to the error. */
void named_keep(const char *temporary, const char *path, failure *why);

#endif
