/* The record of a group of named files that are being renamed into place. It is stored before the
 * first rename, in the directory of each file, and removed after the last. Its paths are relative,
 * so it still holds if the run's directory is moved. Only group.c uses it. A journal owns its
 * texts. */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "store/paths.h"

/* Tells one file from another at a path, and survives a rename or a copy that keeps times. */
typedef struct {
  int64_t size, modified;
} file_stamp;
enum { NO_FILE = -1, A_DIRECTORY = -2 }; /* sizes */

int file_stamp_take(const char *path, file_stamp *out, failure *why);

typedef struct {
  char *temporary, *path;
  bool overwrite;
  file_stamp before, after; /* of what the path had, and of the temporary file */
} journal_entry;

typedef struct {
  char *name;
  char *path;  /* of the copy that was loaded */
  int64_t age; /* likewise, in seconds */
  journal_entry *entries;
  int count; /* 0 if a kill tore it */
} journal;

/* Start a journal as {0}. */
int journal_add(journal *group, const char *temporary, const char *path, bool overwrite,
                failure *why);
/* Durably, and with it the names of the temporary files. */
int journal_store(const journal *group, failure *why);
/* Makes the renames durable. */
int journal_sync_directories(const journal *group, failure *why);
void journal_remove(const journal *group);
void journal_free(journal *group);

/* The entry for a path, however that is spelt, or NULL. */
const journal_entry *journal_find(const journal *group, const char *path);
/* Whether the group's first file has this name, which even a torn journal shows. */
bool journal_starts_with(const journal *group, const char *path);

/* Loads those of a directory. Free them even if this fails. */
int journals_load(const char *directory, journal **all, int *count, failure *why);
void journals_free(journal *all, int count);

#endif
