/* Adds a run's sets to its directory, and notices another job that does so too. The leader owns one
 * catalog, which borrows the directory's name. */
#ifndef STORE_SETS_CATALOG_H
#define STORE_SETS_CATALOG_H

#include "store/sets/retention.h"
#include "store/sets/set_choice.h"

typedef struct {
  const char *directory;
  retention retention;
  token run;
  bool marks_start; /* it begins beside another run's sets, and has not yet said so */
  int64_t highest;  /* the newest sequence number that this job knows of */
  bool swept;

  /* The directory as this job last left it. While it stays so, it need not be listed again. */
  char *latest;
  int64_t modified, links;
} catalog;

/* Starts a new run, after whatever sets the directory has. It creates nothing. Close it even if
 * this fails. */
int catalog_open(catalog *sets, const char *directory, retention_policy policy, bool log,
                 failure *why);
void catalog_close(catalog *sets);
int catalog_check_writable(const char *directory, failure *why);
/* Carries on the run that wrote a set of this directory. */
void catalog_resume(catalog *sets, const chosen_set *restored);

/* Makes the hidden directory in which a set is written. The caller frees *temporary. */
int catalog_begin(catalog *sets, char **temporary, failure *why);
/* The path that the next set will have. The caller frees it. */
char *catalog_next_path(const catalog *sets, const cairn_clock *clock);
/* Names the set. Every file in its temporary directory must be synced. The caller frees *path. */
int catalog_publish(catalog *sets, const char *temporary, manifest *listing, char **path,
                    failure *why);
/* Replaces an error in writing a set, if its cause is that another job has swept the temporary
 * directory away. */
void catalog_explain(const catalog *sets, const char *temporary, failure *why);
/* Call with each set once it is published. */
void catalog_prune(catalog *sets, const char *newest);

#endif
