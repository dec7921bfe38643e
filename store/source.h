/* A file whose values are being read. Mapping finds where each field lies, and any thread can then
 * read by that map. In a restore the leader maps the file and sends the map to every writer; the
 * command reads through files/reader.h, which keeps a source of its own. A source borrows its
 * schema and owns the rest. */
#ifndef STORE_SOURCE_H
#define STORE_SOURCE_H

#include "store/formats/chunk_cache.h"
#include "store/pool.h"

#include <pthread.h>

/* Where a field's values lie, in terms of the field's own dimensions. */
typedef struct {
  cairn_type type;
  bool big_endian;
  bool has_crc, mislabelled; /* the latter: its checksum is garbled, or of another type */
  uint32_t crc;
  bool unwritten;       /* as in a stored_variable */
  bool count_nonfinite; /* as it is read */
  int64_t chunk[MAX_DIMS], strides[MAX_DIMS];
  int64_t chunk_bytes;
  records records;
  int64_t location_count;
  location *locations; /* none: only the format's library can read it */
} stored_field;

static inline bool stored_field_differs(const stored_field *stored, uint32_t crc) {
  return stored->has_crc && (stored->mislabelled || stored->crc != crc);
}

typedef struct {
  const schema *schema; /* NULL if the fields are read as they are stored */
  field *requested;     /* the name, type and shape in which each is read */
  int field_count;
  char *path;
  bool *wanted; /* the fields that the file has and the model reads */
  stored_field *fields;
  bool sums_all; /* even those that have no checksum to compare with */

  bool lacks_fields;   /* that the model needs, which is why the map failed */
  bool header_checked; /* against a manifest, so a library that cannot read it shows no damage */

  int piece_count;        /* 0 unless it is split */
  file_version *versions; /* of each piece that was mapped; NULL after source_add_found */

  /* While it is being read. A piece is opened when first needed, which for most is never. */
  disk_file *disks;
  pthread_mutex_t lock;
  chunk_cache *cache;
  const format_reader *format;
  void *reader;
} source;

/* Checks that the file is whole and fits the state. One that has no names of its own holds what
 * `layout` says. Free the source even if this fails. */
int source_map(source *out, const char *path, const schema *state, const schema *layout,
               bool allow_narrowing, failure *why);

/* With no state, start a source, add each field as the file has it, and then map them all. */
void source_start(source *out, const char *path);
void source_add(source *file, const char *name, cairn_type type, int rank, const int64_t *shape);
int source_map_added(source *file, const schema *layout, failure *why);
/* Adds a field that a reader has already described, so that it needs no mapping. */
void source_add_found(source *file, const char *name, const stored_variable *found);

/* Refuses a field that a rank would be given, and that the file's writer never wrote. */
int source_check_written(const source *file, failure *why);
/* Logs the optional fields that the file lacks. */
void source_report_missing(const source *file);
void source_put(blob *message, const source *file);
void source_get(blob *message, source *out, const schema *state);
/* Closing, and so freeing an open source, is work for the metadata thread. */
void source_close(source *file);
void source_free(source *file);

/* Compares the checksums of what was read with those that the file should have. */
int source_verify(const source *file, const field_digest *sums, failure *why);
/* For after a read, on the node that made the map. It is all that guards a field with no checksum,
 * and it explains a failure of any other. */
int source_check_unchanged(const source *file, failure *why);
bool source_has_all_checksums(const source *file);

/* memory is for chunks too large for a workspace. */
void source_open(source *file, int64_t memory);
/* Which threads may read a field. */
task_queue source_queue(const source *file, int field);

/* Reads a chunk, in its full shape and in the model's type, and adds its share to the digest.
 * *values lasts until the workspace's next read. */
int source_read(source *file, const chunk_iterator *chunk, workspace *space, char **values,
                field_digest *digest, failure *why);
/* The same for any box of at most BATCH_BYTES, into an array of the shape `room`. crc may be NULL.
 */
int source_read_box(source *file, int f, const box *part, const int64_t *room, workspace *space,
                    char **values, uint32_t *crc, failure *why);

/* Opens the source, reads every field on the calling thread, and compares the checksums. */
int source_verify_all(source *file, failure *why);

#endif
