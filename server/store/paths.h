/* Directories, and the steps by which names appear in them and vanish, each whole or not at all. */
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

/* A dangling link exists. */
bool path_exists(const char *path);

int directory_sync(const char *path, failure *why);
/* Makes it and its parents, durably. */
int directory_make(const char *path, failure *why);
/* Calls visit with each name. A directory that does not exist is empty. */
int directory_list(const char *path, void (*visit)(const char *name, void *context), void *context,
                   failure *why);

/* Removes a file, or a directory of files, following no links. */
int path_remove(const char *path, failure *why);
/* The same, after renaming it, so that no one can see or publish it half removed. */
int path_retire(const char *path, failure *why);

/* Proves that a file can be made in a directory, by making one. */
int directory_probe(const char *path, failure *why);

/* Writes a new small file, durably. */
int file_store(const char *path, const char *bytes, int64_t size, failure *why);

#endif
