/* Checks whether one published set is whole, and maps its files for reading. This is the one place
 * that decides what counts as damage to a set, for the library and for the command. It keeps no
 * state. */
#ifndef STORE_SETS_SET_H
#define STORE_SETS_SET_H

#include "store/sets/set_list.h"
#include "store/source.h"

/* Whether a directory has a manifest, sound or not. */
bool path_is_set(const char *path);

/* Checks a file's size and header against the manifest. CAIRN_ERR_DAMAGED is proof that it is
 * missing or broken, CAIRN_ERR_CHECKSUM may be an edit, and any other error says nothing of it. */
int set_check_file(const char *path, const listed_file *file, failure *why);

/* Loads the manifest, and checks every file so. It believes a fault of the set only if a second
 * look finds it too. Before the first such look it lets a shared filesystem's caches expire, and
 * sets *waited. Free the manifest even if this fails. */
int set_check(const char *path, manifest *listing, bool *waited, failure *why);

/* Reads the values of a state's file, and compares them with the manifest's checksums. */
int set_check_values(const char *path, const listed_file *file, failure *why);

/* Maps a state's file, with the manifest's checksums. It must be the file that set_check saw. */
int set_map(source *out, const char *path, const listed_file *file, const schema *state,
            bool allow_narrowing, failure *why);

/* Adds the remedies to a CAIRN_ERR_CHECKSUM. set is NULL for a lone file. */
void advise_on_checksum(const char *set, failure *why);

#endif
