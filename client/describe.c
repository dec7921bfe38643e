#include "client/describe.h"

#include "client/instance.h"
#include "client/plain_layout.h"
#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Runs `work`, which may use `why`, as a local call on a handle that an earlier failure may have
 * left NULL. */
#define LOCAL_CALL(state, work)                                                                    \
  if (!(state)) return CAIRN_ERR_USAGE;                                                            \
  failure storage, *why = &storage;                                                                \
  return state_result((state)->of, work, why)

int state_result(model_state *state, int code, failure *why) {
  if (!code) return CAIRN_OK;
  failure_set(why, code, "state \"%s\": %s", state->schema.name, why->message);
  return local_failure(state->io, why);
}

static cairn_state *new_block(model_state *state) {
  cairn_state *block = *APPEND_POINTER(state->blocks, state->block_count) = NEW(cairn_state, 1);
  block->of = state;
  state->prepared = false;
  return block;
}

model_state *state_new(cairn_io *io, const char *name, int number) {
  model_state *state = NEW(model_state, 1);
  *state = (model_state){
      .io = io, .number = number, .layout = &PLAIN_LAYOUT, .overwrite = io->settings->overwrite};
  state->schema.name = text_copy(name);
  new_block(state);
  return state;
}

static int number_of(const cairn_state *block) {
  int b = block->of->block_count - 1;
  while (block->of->blocks[b] != block) b--;
  return b;
}

static int check_new_state(const cairn_io *io, const char *name, failure *why) {
  TRY(name_check("state", name, why));
  if (names_find(&io->state_names, name) < 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "state \"%s\" is added twice; give each its own name", name);
}

int cairn_add_state(cairn_io *io, const char *name, cairn_state **state) {
  *state = NULL;
  TRY(require_model_rank(io));
  failure why;
  int code = check_new_state(io, name, &why) ? local_failure(io, &why) : CAIRN_OK;
  if (code && returns_errors(io)) return code;
  /* A model that checks no results needs a handle, on which its next collective call will abort. */
  if (code) name = "?";
  model_state *added = state_new(io, name, io->numbered++);
  added->schema.storage = io->adapter.storage(io->settings, name);
  names_add(&io->state_names, name, io->state_count);
  *APPEND_POINTER(io->states, io->state_count) = added;
  *state = added->blocks[0];
  return code;
}

void report_stray_settings(cairn_io *io) {
  if (!is_root(io)) return;
  const char **states = NEW(const char *, io->state_count);
  for (int n = 0; n < io->state_count; n++) states[n] = io->states[n]->schema.name;
  settings_report_strays(io->settings, states, io->state_count);
  free(states);
}

int cairn_add_block(cairn_state *state, cairn_state **block) {
  *block = state ? new_block(state->of) : NULL;
  return state ? CAIRN_OK : CAIRN_ERR_USAGE;
}

/* Gives the block's own entry for a dimension, adding that to the state if it is new. */
static int add_dim(cairn_state *block, const char *name, int64_t length, bool may_span,
                   selection **owned, failure *why) {
  model_state *state = block->of;
  dim defined;
  TRY(schema_define_dim(&state->schema, name, length, may_span, &defined, why));
  int d = names_find(&state->schema.dim_names, defined.name);
  if (d < 0) {
    d = state->schema.dim_count;
    schema_add_dim(&state->schema, &defined);
    *APPEND(state->dim_givers, state->dim_giver_count) = number_of(block);
  } else {
    free(defined.name);
  }
  while (block->selection_count <= d)
    APPEND(block->selections, block->selection_count)->given = false;
  *owned = &block->selections[d];
  if ((*owned)->given)
    return FAIL(why, CAIRN_ERR_USAGE,
                "dimension \"%s\" is added twice; for another piece, add a block", name);
  if (state->schema.dims[d].length != length)
    return FAIL(why, CAIRN_ERR_LAYOUT,
                "dimension \"%s\" has length %" PRId64 " in one block and %" PRId64
                " in another; give its whole length",
                name, state->schema.dims[d].length, length);
  state->prepared = false;
  return CAIRN_OK;
}

static int check_count(const char *name, int64_t count, int64_t limit, failure *why) {
  if (count >= 0 && count <= limit) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\": the count is %" PRId64 "; use 0 to %" PRId64,
              name ? name : "", count, limit);
}

static int add_range(cairn_state *block, const char *name, int64_t length, int64_t start,
                     int64_t count, failure *why) {
  selection *owned;
  TRY(check_count(name, count, INT64_C(1) << 44, why));
  TRY(add_dim(block, name, length, false, &owned, why));
  *owned = selection_of_range(count ? start : 0, count);
  return CAIRN_OK;
}

int cairn_add_dim(cairn_state *state, const char *name, int64_t length, int64_t start,
                  int64_t count) {
  LOCAL_CALL(state, add_range(state, name, length, start, count, why));
}

static int add_list(cairn_state *block, const char *name, int64_t length, const int64_t *indices,
                    int64_t count, failure *why) {
  selection *owned;
  TRY(check_count(name, count, INT32_MAX, why));
  if (count && !indices)
    return FAIL(why, CAIRN_ERR_USAGE, "dimension \"%s\": its indices are NULL", name ? name : "");
  TRY(add_dim(block, name, length, true, &owned, why));
  *owned = selection_of_list(indices, (int32_t)count);
  return CAIRN_OK;
}

int cairn_add_indexed_dim(cairn_state *state, const char *name, int64_t length,
                          const int64_t *indices, int64_t count) {
  LOCAL_CALL(state, add_list(state, name, length, indices, count, why));
}

static int set_marks(model_state *state, unsigned *marks, unsigned added, unsigned legal,
                     failure *why) {
  if (added & ~legal) return FAIL(why, CAIRN_ERR_USAGE, "%u is not a mark that fits there", added);
  if (added & ~*marks) state->prepared = false;
  *marks |= added;
  return CAIRN_OK;
}

static int mark_dim(model_state *state, const char *name, unsigned marks, failure *why) {
  int d = names_find(&state->schema.dim_names, name ? name : "");
  if (d < 0 || state->schema.dims[d].rank > 1)
    return FAIL(why, CAIRN_ERR_USAGE, "add the dimension \"%s\", singly, before marking it",
                name ? name : "");
  return set_marks(state, &state->schema.dims[d].marks, marks, CAIRN_UNLIMITED | CAIRN_SHARED_EDGES,
                   why);
}

int cairn_mark_dim(cairn_state *state, const char *name, unsigned marks) {
  LOCAL_CALL(state, mark_dim(state->of, name, marks, why));
}

static int check_same_field(const schema *state, const field *first, const field *again,
                            failure *why) {
  if (first->type == again->type && first->rank == again->rank &&
      !memcmp(first->dims, again->dims, sizeof first->dims))
    return CAIRN_OK;
  char *one = field_describe(state, first), *other = field_describe(state, again);
  failure_set(why, CAIRN_ERR_LAYOUT, "the %s is added again as the %s; describe it alike", one,
              other);
  free(one);
  free(other);
  return CAIRN_ERR_LAYOUT;
}

static int add_field(cairn_state *block, const char *name, cairn_type type, const char *dims,
                     void *data, failure *why) {
  model_state *state = block->of;
  field defined;
  TRY(schema_define_field(&state->schema, name, type, dims, &defined, why));
  int f = names_find(&state->schema.field_names, name), code = CAIRN_OK;
  if (f < 0) {
    f = state->schema.field_count;
    schema_add_field(&state->schema, &defined);
    *APPEND(state->field_givers, state->field_giver_count) = number_of(block);
  } else {
    if (f < block->binding_count && block->bindings[f].given)
      code = FAIL(why, CAIRN_ERR_USAGE, "field \"%s\" is added twice; to move it, use cairn_bind",
                  name);
    else
      code = check_same_field(&state->schema, &state->schema.fields[f], &defined, why);
    free(defined.name);
  }
  if (code) return code;
  while (block->binding_count <= f) APPEND(block->bindings, block->binding_count)->given = false;
  block->bindings[f] = (binding){.given = true, .first = data};
  state->prepared = false;
  return CAIRN_OK;
}

int cairn_add_field(cairn_state *state, const char *name, cairn_type type, const char *dims,
                    void *data) {
  LOCAL_CALL(state, add_field(state, name, type, dims, data, why));
}

static int find_field(const model_state *state, const char *name, int *f, failure *why) {
  *f = names_find(&state->schema.field_names, name ? name : "");
  if (*f >= 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "there is no field \"%s\"; add it first", name ? name : "");
}

static int bind_field(cairn_state *block, const char *name, void *first, const int64_t *strides,
                      failure *why) {
  int f;
  block->of->bind_failed = true;
  TRY(find_field(block->of, name, &f, why));
  if (f >= block->binding_count || !block->bindings[f].given)
    return FAIL(why, CAIRN_ERR_USAGE, "add the field \"%s\" to this block before binding it", name);
  block->of->bind_failed = block->of->read_failed = false;
  binding *bound = &block->bindings[f];
  bound->first = first;
  bound->strided = strides != NULL;
  for (int a = 0; strides && a < block->of->schema.fields[f].axis_count; a++)
    bound->strides[a] = strides[a];
  return CAIRN_OK;
}

int cairn_bind(cairn_state *state, const char *field, void *first, const int64_t *strides) {
  LOCAL_CALL(state, bind_field(state, field, first, strides, why));
}

static int mark_field(model_state *state, const char *name, unsigned marks, failure *why) {
  int f;
  if (!name) {
    unsigned own = state->schema.optional ? CAIRN_OPTIONAL : 0;
    TRY(set_marks(state, &own, marks, CAIRN_OPTIONAL, why));
    state->schema.optional = own;
    return CAIRN_OK;
  }
  TRY(find_field(state, name, &f, why));
  return set_marks(state, &state->schema.fields[f].marks, marks, CAIRN_OPTIONAL | CAIRN_WRITE_ONLY,
                   why);
}

int cairn_mark_field(cairn_state *state, const char *field, unsigned marks) {
  LOCAL_CALL(state, mark_field(state->of, field, marks, why));
}

static int allow_holes(model_state *state, const char *name, const void *value, failure *why) {
  int f;
  TRY(find_field(state, name, &f, why));
  if (!value) return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": give its holes a value", name);
  field *values = &state->schema.fields[f];
  values->may_have_holes = true;
  memcpy(&values->hole_value, value, type_size(values->type));
  state->prepared = false;
  return CAIRN_OK;
}

int cairn_allow_holes(cairn_state *state, const char *field, const void *value) {
  LOCAL_CALL(state, allow_holes(state->of, field, value, why));
}

static int set_attribute(model_state *state, const char *of, const char *name, cairn_type type,
                         int64_t count, const void *values, failure *why) {
  int f = OF_FILE;
  if (of) TRY(find_field(state, of, &f, why));
  return attributes_set(&state->attributes, &state->schema, f, name, type, count, values, why);
}

int cairn_set_attribute(cairn_state *state, const char *field, const char *name, cairn_type type,
                        int64_t count, const void *values) {
  LOCAL_CALL(state, set_attribute(state->of, field, name, type, count, values, why));
}
