#include "common/schema.h"

#include "common/memory.h"
#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Far above any real field, and low enough that no sum of sizes overflows. */
#define ELEMENT_LIMIT (INT64_C(1) << 44)

static const char *const separators = " \t,";

/* Looks up a list of plain dimensions, and gives their lengths. */
static int parse_dims(const schema *state, const char *list, int *rank, int *dims, int64_t *shape,
                      failure *why) {
  double elements = 1;
  *rank = 0;
  for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
    char name[NAME_LIMIT + 2] = "";
    size_t length = strcspn(list, separators);
    memcpy(name, list, MIN(length, sizeof name - 1));
    list += length;
    int d = names_find(&state->dim_names, name);
    if (d < 0) return FAIL(why, CAIRN_ERR_USAGE, "add the dimension \"%s\" first", name);
    if (*rank == MAX_DIMS) return FAIL(why, CAIRN_ERR_USAGE, "use at most %d dimensions", MAX_DIMS);
    shape[*rank] = state->dims[d].length;
    dims[(*rank)++] = d;
    elements *= (double)MAX(state->dims[d].length, 1);
  }
  if (elements > (double)ELEMENT_LIMIT)
    return FAIL(why, CAIRN_ERR_USAGE, "%s is past the limit of 2^44 elements; check the lengths",
                shape_format(*rank, shape, " x ").text);
  return CAIRN_OK;
}

static char *join_names(const schema *state, int rank, const int *dims) {
  blob text = {0};
  for (int d = 0; d < rank; d++) {
    if (d) blob_put(&text, " ", 1);
    blob_put(&text, state->dims[dims[d]].name, strlen(state->dims[dims[d]].name));
  }
  blob_put_text(&text, "");
  return text.bytes;
}

static bool has_span_at(const field *values, int d, const dim *span) {
  return d + span->rank <= values->rank &&
         !memcmp(values->dims + d, span->members, span->rank * sizeof(int));
}

static int define_span(const schema *state, const char *name, dim *out, failure *why) {
  int64_t shape[MAX_DIMS];
  if (parse_dims(state, name, &out->rank, out->members, shape, why))
    return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\": %s", name, why->message);
  if (out->rank < 2)
    return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\": use a name without blanks or commas",
                name);
  if (out->length != shape_volume(out->rank, shape))
    return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\" has length %" PRId64 "; give it %s", name,
                out->length, shape_format(out->rank, shape, " x ").text);
  out->name = join_names(state, out->rank, out->members);
  if (names_find(&state->dim_names, out->name) >= 0) return CAIRN_OK;
  for (int f = 0; f < state->field_count; f++)
    for (int d = 0; d < state->fields[f].rank; d++)
      if (has_span_at(&state->fields[f], d, out)) {
        free(out->name);
        return FAIL(why, CAIRN_ERR_USAGE, "add the dimension \"%s\" before the field \"%s\"", name,
                    state->fields[f].name);
      }
  return CAIRN_OK;
}

int schema_define_dim(const schema *state, const char *name, int64_t length, bool may_span,
                      dim *out, failure *why) {
  *out = (dim){.length = length, .rank = 1, .members = {state->dim_count}};
  bool is_list = name && strpbrk(name, separators);
  if (is_list && may_span) return define_span(state, name, out, why);
  TRY(name_check("dimension", name, why));
  if (is_list)
    return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\": use a name without blanks or commas",
                name);
  if (length < 0 || length > ELEMENT_LIMIT)
    return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\" has length %" PRId64 "; use 0 to 2^44",
                name, length);
  out->name = text_copy(name);
  return CAIRN_OK;
}

/* The longest span that starts at dimension d, or else that dimension. */
static int axis_at(const schema *state, const field *values, int d) {
  int axis = values->dims[d];
  for (int s = 0; s < state->span_count; s++) {
    const dim *span = &state->dims[state->spans[s]];
    if (has_span_at(values, d, span) && span->rank > state->dims[axis].rank) axis = state->spans[s];
  }
  return axis;
}

int schema_define_field(const schema *state, const char *name, cairn_type type, const char *dims,
                        field *out, failure *why) {
  memset(out, 0, sizeof *out);
  TRY(name_check("field", name, why));
  if ((unsigned)type >= TYPE_COUNT)
    return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": %d is not a cairn_type", name, (int)type);
  if (parse_dims(state, dims ? dims : "", &out->rank, out->dims, out->shape, why))
    return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": %s", name, why->message);
  for (int d = 0; d < out->rank;) {
    int axis = out->axes[out->axis_count++] = axis_at(state, out, d);
    d += state->dims[axis].rank;
  }
  out->type = type;
  out->name = text_copy(name);
  return CAIRN_OK;
}

void schema_add_dim(schema *state, const dim *added) {
  if (added->rank > 1) *APPEND(state->spans, state->span_count) = state->dim_count;
  names_add(&state->dim_names, added->name, state->dim_count);
  *APPEND(state->dims, state->dim_count) = *added;
}

void schema_add_field(schema *state, const field *added) {
  names_add(&state->field_names, added->name, state->field_count);
  *APPEND(state->fields, state->field_count) = *added;
}

int schema_add_shaped(schema *state, const char *name, cairn_type type, int rank,
                      const char *const *dims, const int64_t *shape, failure *why) {
  int ids[MAX_DIMS];
  for (int d = 0; d < rank; d++) {
    if ((ids[d] = names_find(&state->dim_names, dims[d])) >= 0) continue;
    dim added;
    TRY(schema_define_dim(state, dims[d], shape[d], false, &added, why));
    ids[d] = state->dim_count;
    schema_add_dim(state, &added);
  }
  char *list = join_names(state, rank, ids);
  field added;
  int code = schema_define_field(state, name, type, list, &added, why);
  if (!code) schema_add_field(state, &added);
  free(list);
  return code;
}

void schema_copy_field(schema *to, const schema *from, int f) {
  const field *values = &from->fields[f];
  const char *dims[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) dims[d] = from->dims[values->dims[d]].name;
  failure impossible;
  schema_add_shaped(to, values->name, values->type, values->rank, dims, values->shape, &impossible);
}

int64_t field_bytes(const field *values) {
  return shape_volume(values->rank, values->shape) * type_size(values->type);
}

int64_t schema_bytes(const schema *state) {
  int64_t bytes = 0;
  for (int f = 0; f < state->field_count; f++) bytes += field_bytes(&state->fields[f]);
  return bytes;
}

void schema_put(blob *message, const schema *state) {
  blob_put_text(message, state->name);
  PUT(message, state->optional);
  PUT(message, state->storage);
  blob_put_int(message, state->dim_count);
  for (int d = 0; d < state->dim_count; d++) {
    PUT(message, state->dims[d]);
    blob_put_text(message, state->dims[d].name);
  }
  blob_put_int(message, state->field_count);
  for (int f = 0; f < state->field_count; f++) {
    PUT(message, state->fields[f]);
    blob_put_text(message, state->fields[f].name);
  }
}

void schema_get(blob *message, schema *state) {
  *state = (schema){.name = text_copy(blob_get_text(message))};
  GET(message, state->optional);
  GET(message, state->storage);
  for (int64_t left = blob_get_int(message); left > 0; left--) {
    dim added;
    GET(message, added);
    added.name = text_copy(blob_get_text(message));
    schema_add_dim(state, &added);
  }
  for (int64_t left = blob_get_int(message); left > 0; left--) {
    field added;
    GET(message, added);
    added.name = text_copy(blob_get_text(message));
    schema_add_field(state, &added);
  }
}

void schema_free(schema *state) {
  for (int d = 0; d < state->dim_count; d++) free(state->dims[d].name);
  for (int f = 0; f < state->field_count; f++) free(state->fields[f].name);
  names_free(&state->dim_names);
  names_free(&state->field_names);
  free(state->dims);
  free(state->fields);
  free(state->spans);
  free(state->name);
  *state = (schema){0};
}

char *field_describe(const schema *state, const field *values) {
  char *dims = join_names(state, values->rank, values->dims);
  char *holes = text_format(" with holes of bits %#" PRIx64, values->hole_value);
  char *text =
      text_format("%s%s%s field \"%s\" (%s)%s", values->marks & CAIRN_OPTIONAL ? "optional " : "",
                  values->marks & CAIRN_WRITE_ONLY ? "write-only " : "", type_name(values->type),
                  values->name, dims, values->may_have_holes ? holes : "");
  free(dims);
  free(holes);
  return text;
}

char *schema_describe(const schema *state, int n) {
  if (n-- == 0)
    return text_format("%sstate \"%s\"", state->optional ? "optional " : "", state->name);
  if (n < state->dim_count) {
    const dim *item = &state->dims[n];
    return text_format("%sdimension \"%s\" of length %" PRId64 "%s",
                       item->marks & CAIRN_UNLIMITED ? "unlimited " : "", item->name, item->length,
                       item->marks & CAIRN_SHARED_EDGES ? " with shared edges" : "");
  }
  n -= state->dim_count;
  return n < state->field_count ? field_describe(state, &state->fields[n]) : NULL;
}
