/* A file to be read into a state. The leader maps it; every writer then reads by that map. */
#ifndef STORE_SOURCE_H
#define STORE_SOURCE_H

#include "server/store/format.h"
#include "server/store/pool.h"

/* Where a field's values lie, in terms of the field's own dimensions. */
typedef struct {
  cairn_type type;
  bool big_endian;
  bool has_crc, mislabelled; /* the latter: its checksum is garbled, or of another type */
  uint32_t crc;
  int64_t chunk[MAX_DIMS], strides[MAX_DIMS];
  int64_t address_count, *addresses; /* none: only the format's library can read it */
} stored_field;

static inline bool stored_field_differs(const stored_field *stored, uint32_t crc) {
  return stored->has_crc && (stored->mislabelled || stored->crc != crc);
}

typedef struct {
  const schema *schema;
  char *path;
  bool *wanted; /* the fields that the file has and the model reads */
  stored_field *fields;
  bool sums_all; /* even those that have no checksum to compare with */

  disk_file disk;
  const format *format;
  void *reader;
} source;

/* Checks that the file is whole and fits the state. Free the source even if this fails. */
int source_map(source *out, const char *path, const schema *state, bool allow_narrowing,
               failure *why);
void source_put(blob *message, const source *file);
void source_get(blob *message, source *out, const schema *state);
/* Closing, and so freeing an open source, is work for the clerk. */
void source_close(source *file);
void source_free(source *file);

/* Compares the checksums of what was read with those that the file should have. */
int source_verify(const source *file, const uint32_t *crcs, failure *why);

int source_open(source *file, failure *why);
/* Which threads may read a field. */
lane source_lane(const source *file, int field);

/* Reads a chunk into the workspace, in its full shape and in the model's type, and adds its share
 * to *crc. */
int source_read(source *file, const walk *chunk, workspace *space, char **values, uint32_t *crc,
                failure *why);

#endif
