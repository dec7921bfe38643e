/* A state's file on its way to being published: made empty, filled by the writers, then sealed. */
#ifndef STORE_DRAFT_H
#define STORE_DRAFT_H

#include "server/store/format.h"
#include "server/store/manifest.h"

typedef struct {
  const plan *plan;
  attributes attributes;
  char *path;
  bool in_set;
  outline outline;
  int64_t *regions; /* where each writer's chunks start */
  int64_t stripe;   /* on which they do, or 0 */
  /* What the writers report. */
  field_digest *digests;
  blob chunks; /* if they are compressed */
} draft;

/* The name of a state's file within a set. The caller frees it. */
char *draft_name(const schema *state);

/* Errors are bare. `kept` is the state's outline, which is reused if it still fits. */
int draft_create(draft *file, outline *kept, failure *why);
/* Fills in the regions of one piece, and returns where its data will end, as far as is known. */
int64_t draft_lay_out(draft *file, int piece);
/* Tells the writers where to write; sink_get takes it. */
void draft_put_target(blob *message, const draft *file);
/* Every writer must have synced. Writes the metadata, syncs, and adds the file to a listing. */
int draft_seal(draft *file, manifest *listing, failure *why);
void draft_free(draft *file);

#endif
