/* Deletes a set, and decides whether Cairn may: only what it can show that it wrote, unchanged and
 * unprotected. Retention calls this, and `cairn ls` asks it why a set would be kept. */
#ifndef STORE_SETS_SET_REMOVAL_H
#define STORE_SETS_SET_REMOVAL_H

#include "store/sets/set.h"

/* Fails unless each file is as the manifest has it. A file is read only if its time is not the
 * manifest's, and then not again while it stays the same. */
int set_check_unchanged(const char *path, manifest *listing, failure *why);

/* CAIRN_ERR_CONFLICT says how the user has made the set theirs, as in "it is write-protected". */
int set_check_removable(const char *path, const manifest *listing, failure *why);

/* Removes the listed files and no others. No one sees the set half removed. */
int set_remove(const char *path, const manifest *listing, failure *why);

#endif
