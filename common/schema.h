/* What every rank says alike about a state: its dimensions and fields. A schema owns all its names
 * and lists. Start it as {0}, and end it with schema_free. */
#ifndef COMMON_SCHEMA_H
#define COMMON_SCHEMA_H

#include "common/blob.h"
#include "common/box.h"
#include "common/names.h"
#include "common/storage.h"

/* A dimension of the file, or a span: several adjacent ones under one flat index. */
typedef struct {
  char *name;
  int64_t length;
  unsigned marks;
  int rank, members[MAX_DIMS]; /* a plain dimension is its own one member */
} dim;

typedef struct {
  char *name;
  cairn_type type;
  unsigned marks;
  bool may_have_holes;
  uint64_t hole_value;
  int rank, dims[MAX_DIMS];       /* in the file */
  int axis_count, axes[MAX_DIMS]; /* in memory, where a span is one axis */
  int64_t shape[MAX_DIMS];
} field;

typedef struct {
  char *name;
  bool optional;
  storage storage;
  dim *dims;
  field *fields;
  int dim_count, field_count;
  int *spans, span_count;
  names dim_names, field_names;
} schema;

/* These give a definition without adding it, so that a block's can be compared with its state's.
 * The caller owns the name. */
int schema_define_dim(const schema *state, const char *name, int64_t length, bool may_span,
                      dim *out, failure *why);
int schema_define_field(const schema *state, const char *name, cairn_type type, const char *dims,
                        field *out, failure *why);

/* These take over the name. */
void schema_add_dim(schema *state, const dim *added);
void schema_add_field(schema *state, const field *added);

/* Adds a field by the names and lengths of its dimensions, and those too where they are new. */
int schema_add_shaped(schema *state, const char *name, cairn_type type, int rank,
                      const char *const *dims, const int64_t *shape, failure *why);
void schema_copy_field(schema *to, const schema *from, int f);

int64_t field_bytes(const field *values);
int64_t schema_bytes(const schema *state);

void schema_put(blob *message, const schema *state);
void schema_get(blob *message, schema *state);
void schema_free(schema *state);

/* One line that says all there is to say of item n, to compare and to show: the state's name, then
 * each dimension, then each field; NULL past the last. The caller frees it. */
char *schema_describe(const schema *state, int n);
char *field_describe(const schema *state, const field *values);

#endif
