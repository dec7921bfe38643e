/* A file on its way to being published: made empty, filled by the writers, then sealed. */
#ifndef STORE_DRAFT_H
#define STORE_DRAFT_H

#include "server/store/format.h"
#include "server/store/manifest.h"

typedef struct {
  const plan *plan;
  attributes attributes;
  char *path;
  outline outline;
} draft;

/* The name of a state's file within a set. The caller frees it. */
char *draft_name(const schema *state);

/* Errors are bare. `kept` is the state's outline, which is reused if it still fits. */
int draft_create(draft *file, outline *kept, failure *why);
/* Every writer must have synced. Writes the metadata, syncs, and describes the file. */
int draft_seal(draft *file, const uint32_t *crcs, listed_file *listed, failure *why);
void draft_free(draft *file);

#endif
