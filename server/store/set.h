/* The published sets in a directory, and the choice of one to restore. */
#ifndef STORE_SET_H
#define STORE_SET_H

#include "server/store/manifest.h"
#include "server/store/source.h"

#define LATEST_NAME "latest"

typedef struct {
  int64_t sequence;
  char *path;
  const char *clock; /* as the end of the path spells it */
} set_entry;

/* Newest first. */
typedef struct {
  set_entry *entries;
  int count;
} set_list;

int sets_list(set_list *sets, const char *directory, failure *why);
void sets_free(set_list *sets);

char *set_name(int64_t sequence, const cairn_clock *clock);

/* Whether an error means that a set is of no use, so that an older one should be tried. */
static inline bool is_damage(int code) { return code == CAIRN_ERR_DAMAGED || code == CAIRN_ERR_IO; }

/* Whether the set at this position, of so many, is to be passed over for this error. With
 * `announce`, it says so. */
bool set_falls_back(const failure *why, int position, int count, bool announce);

/* Loads the manifest and checks each file against it, apart from the values. */
int set_check(const char *path, manifest *listing, failure *why);
int set_check_file(const char *path, const listed_file *file, failure *why);
bool path_is_set(const char *path);

/* Maps a state's file, with the manifest's checksums. */
int set_map(source *out, const char *path, const listed_file *file, const schema *state,
            bool allow_narrowing, failure *why);

typedef struct {
  char *path;          /* NULL if there is no set at all */
  int position, count; /* among those to choose from, newest first */
  bool inherited;      /* it came from start_from */
  bool is_own_run;     /* as far as can be told, the newest set is of its run */
  int64_t highest;     /* sequence number */
  manifest manifest;
} chosen_set;

/* The newest whole set after the first `skip`, from the directory or, while that has none, from
 * start_from. With `announce`, it says what it passes over. Free the choice even if this fails. */
int set_choose(chosen_set *out, const char *directory, const char *start_from, int skip,
               bool announce, failure *why);
void chosen_set_free(chosen_set *chosen);

/* Adds the remedies to a CAIRN_ERR_CHECKSUM. set is NULL for a lone file. */
void advise_on_checksum(const char *set, failure *why);

#endif
