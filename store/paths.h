/* Directories, and the steps by which names appear in them and vanish, each whole or not at all.
 * Every layer above may call these. They keep no state. */
#ifndef STORE_PATHS_H
#define STORE_PATHS_H

#include "common/failure.h"

/* What is unpublished, or on its way out, is hidden from ls and from the globs of job scripts. */
#define HIDDEN_PREFIX ".cairn-"

/* The caller frees these. */
char *path_join(const char *directory, const char *name) __attribute__((returns_nonnull));
char *path_parent(const char *path);
char *path_absolute(const char *path);
char *path_hidden_in(const char *directory, const char *kind);

/* Sixteen random hex digits. */
typedef struct {
  char text[17];
} token;
token token_new(void);

/* Whether a name is the prefix and then a token, as path_hidden_in makes them. */
bool name_is_hidden(const char *name, const char *prefix);

/* Whether it is what a dead job may leave in a directory of sets. */
bool name_is_leftover(const char *name);

/* A dangling link exists, and so does a path that cannot be looked at. Absence is believed only
 * after a second look, past the caches. */
bool path_exists(const char *path);

/* Whether both lead, through any links, to one file or directory. */
bool paths_same_file(const char *a, const char *b);

/* Has a network filesystem check what it has cached of a directory's names. */
void directory_refresh(const char *path);
int directory_sync(const char *path, failure *why);
/* Makes it and its parents, durably. */
int directory_make(const char *path, failure *why);
/* Calls visit with each name but "." and "..". A directory that does not exist is empty. */
int directory_list(const char *path, void (*visit)(const char *name, void *context), void *context,
                   failure *why);

/* Removes a file or a whole directory, following no links. It is for what Cairn has made under a
 * hidden name. */
int path_remove(const char *path, failure *why);
/* The same, after renaming it, so that no one can see or publish it half removed. */
int path_retire(const char *path, failure *why);

/* Whether this is on a filesystem whose every user shares one cache, so that none is ever stale. */
bool path_is_local(const char *path);

/* Proves that a file can be made in a directory, by making one. */
int directory_probe(const char *path, failure *why);

/* Writes a new small file, durably. Errors are bare. */
int file_store(const char *path, const char *bytes, int64_t size, failure *why);

#endif
