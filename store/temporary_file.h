/* A state's file on its way to being published. The leader creates it empty, the writers fill it
 * through their sinks, and the leader then completes it. The leader fills in the first group of
 * members, and the temporary file takes over all of them but the format and the plan. */
#ifndef STORE_TEMPORARY_FILE_H
#define STORE_TEMPORARY_FILE_H

#include "store/sets/manifest.h"
#include "store/sink.h"

typedef struct {
  const format *format;
  const plan *plan;
  attributes attributes;
  char *path;
  bool in_set;
  header_template template;
  int64_t *regions; /* where each writer's chunks start */
  int64_t stripe;   /* on which they do, or 0 */
  /* What the writers report. */
  field_digest *digests;
  blob chunks; /* if they are compressed */
} temporary_file;

/* The name of a state's file within a set. The caller frees it. */
char *state_file_name(const schema *state);

/* Errors are bare. `kept` is the state's header template, which is reused if it still fits. */
int temporary_file_create(temporary_file *file, header_template *kept, failure *why);
/* Fills in the regions of one piece, and returns where its data will end, as far as is known. */
int64_t temporary_file_place_regions(temporary_file *file, int piece);
/* Where the writers are to write, once it is created. */
write_target temporary_file_target(const temporary_file *file);
/* Every writer must have synced. Writes the metadata, syncs, and adds the file to a listing. */
int temporary_file_complete(temporary_file *file, manifest *listing, failure *why);
void temporary_file_free(temporary_file *file);

#endif
