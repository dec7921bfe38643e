/* How a run adds sets to its directory, and prunes them. */
#ifndef STORE_CATALOG_H
#define STORE_CATALOG_H

#include "server/store/set.h"

typedef struct {
  const char *directory;
  int64_t keep; /* 0: all */
  token run;
  int64_t highest; /* the newest sequence number that this job knows of */
  bool swept;
} catalog;

/* Starts a new run, after whatever sets the directory has. It creates nothing. */
int catalog_open(catalog *sets, const char *directory, int64_t keep, failure *why);
int catalog_check_writable(const catalog *sets, failure *why);
/* Carries on the run that wrote a set of this directory. */
void catalog_resume(catalog *sets, const chosen_set *restored);

/* Makes the hidden directory in which a set is written. The caller frees *draft. */
int catalog_begin(catalog *sets, char **draft, failure *why);
/* Every file in the draft must be synced. The caller frees *path. */
int catalog_publish(catalog *sets, const char *draft, const manifest *listing, char **path,
                    failure *why);
/* Replaces an error in writing a draft, if its cause is that another job has swept it away. */
void catalog_explain(const catalog *sets, const char *draft, failure *why);
void catalog_prune(const catalog *sets);

#endif
