/* How a file that the model names appears, whole or not at all. */
#ifndef STORE_NAMED_H
#define STORE_NAMED_H

#include "server/store/paths.h"

#define NAMED_DRAFT_PREFIX HIDDEN_PREFIX "file-"

/* Fails if publishing to this path would. */
int named_check(const char *path, bool overwrite, failure *why);

/* Clears what dead jobs left beside path, and gives the name to write under; the caller frees it.
 * `job` tells this job's drafts from theirs. */
char *named_begin(const char *path, const token *job);

/* The draft must be synced. The caller then syncs the directory. */
int named_publish(const char *draft, const char *path, bool overwrite, failure *why);

/* Saves a draft that could not be published, and adds its new name to the error. */
void named_keep(const char *draft, failure *why);

#endif
