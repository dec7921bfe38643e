#include "client/state.h"

#include "client/instance.h"

#include <stdlib.h>

static const field *first_field_on(const schema *state, int d) {
  for (const field *values = state->fields; values < state->fields + state->field_count; values++)
    for (int a = 0; a < values->axis_count; a++)
      if (values->axes[a] == d) return values;
  return NULL;
}

static int complete_dims(const model_state *state, cairn_state *block, failure *why) {
  const schema *the_schema = &state->schema;
  while (block->selection_count < the_schema->dim_count)
    APPEND(block->selections, block->selection_count)->count = 0;
  for (int d = 0; d < the_schema->dim_count; d++) {
    const dim *of = &the_schema->dims[d];
    selection *owned = &block->selections[d];
    const selection *model = &state->blocks[state->dim_givers[d]]->selections[d];
    if (!owned->given)
      owned->count = selection_spread(model, of) == WHOLE_EVERYWHERE ? of->length : 0;
    if (!selection_check(owned, of, state->io->caller.origin, why)) continue;
    const field *user = first_field_on(the_schema, d);
    return FAIL(why, CAIRN_ERR_LAYOUT, "%s \"%s\": rank %d %s; correct its indices",
                user ? "field" : "dimension", user ? user->name : of->name, state->io->net.rank,
                why->message);
  }
  return CAIRN_OK;
}

static bool has_tile(const cairn_state *block, const field *values) {
  for (int a = 0; a < values->axis_count; a++)
    if (!block->selections[values->axes[a]].count) return false;
  return true;
}

static bool is_whole(const model_state *state, const cairn_state *block, int d) {
  return selection_spread(&block->selections[d], &state->schema.dims[d]) == WHOLE_EVERYWHERE;
}

static int complete_fields(const model_state *state, int b, failure *why) {
  cairn_state *block = state->blocks[b];
  while (block->binding_count < state->schema.field_count)
    APPEND(block->bindings, block->binding_count)->given = false;
  for (int f = 0; f < state->schema.field_count; f++) {
    const field *values = &state->schema.fields[f];
    const cairn_state *giver = state->blocks[state->field_givers[f]];
    for (int a = 0; a < values->axis_count; a++) {
      int d = values->axes[a];
      bool whole = is_whole(state, block, d);
      if (block->bindings[f].given && !block->selections[d].given && !whole)
        return FAIL(why, CAIRN_ERR_LAYOUT,
                    "field \"%s\": block %d of rank %d lacks the dimension \"%s\"; add it there",
                    values->name, b, state->io->net.rank, state->schema.dims[d].name);
      if (!block->bindings[f].given && !(whole && is_whole(state, giver, d)) &&
          has_tile(block, values))
        return FAIL(why, CAIRN_ERR_LAYOUT,
                    "block %d of rank %d lacks the field \"%s\"; add it to every block", b,
                    state->io->net.rank, values->name);
    }
  }
  return CAIRN_OK;
}

int state_complete(model_state *state, failure *why) {
  for (int b = 0; b < state->block_count; b++) TRY(complete_dims(state, state->blocks[b], why));
  for (int b = 0; b < state->block_count; b++) TRY(complete_fields(state, b, why));
  return CAIRN_OK;
}

int state_check_sound(const model_state *state, bool for_set, failure *why) {
  const char *cause = NULL;
  if (state->bind_failed)
    cause = "its last cairn_bind failed, so a field may point at old memory; bind it again";
  else if (for_set && state->restore_failed)
    cause = "cairn_restore failed, and a new set would hide the ones that it could not use; mend "
            "that and restore again, or to start afresh, use a new directory";
  else if (state->read_failed)
    cause = "a read failed part of the way, and left its arrays undefined; read it again, or give "
            "them values and call cairn_bind";
  if (!cause) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "the state \"%s\" is not written, because on rank %d %s",
              state->schema.name, state->io->net.rank, cause);
}

int state_check_bound(const model_state *state, bool reading, failure *why) {
  for (int f = 0; f < state->schema.field_count; f++) {
    const field *values = &state->schema.fields[f];
    if (reading && (values->marks & CAIRN_WRITE_ONLY)) continue;
    for (int b = 0; b < state->block_count; b++)
      if (!state_binding(state, b, f)->first && has_tile(state->blocks[b], values))
        return FAIL(why, CAIRN_ERR_USAGE,
                    "state \"%s\": field \"%s\" is NULL on rank %d; give it memory with cairn_bind",
                    state->schema.name, values->name, state->io->net.rank);
  }
  return CAIRN_OK;
}

void state_forget_plan(model_state *state) {
  for (int n = 0; n < state->replica_count; n++) free(state->replicas[n].parts.items);
  free(state->replicas);
  free(state->parts.items);
  free(state->credits);
  flow_free(&state->writes);
  flow_free(&state->reads);
  plan_free(&state->plan);
  state->replicas = NULL;
  state->replica_count = 0;
  state->parts = (parts){0};
  state->credits = NULL;
  state->prepared = false;
}

void state_free(model_state *state) {
  if (state->layout->free) state->layout->free(state);
  state_forget_plan(state);
  for (int b = 0; b < state->block_count; b++) {
    cairn_state *block = state->blocks[b];
    for (int d = 0; d < block->selection_count; d++) selection_free(&block->selections[d]);
    free(block->selections);
    free(block->bindings);
    free(block);
  }
  pages_unmap(&state->snapshot);
  attributes_free(&state->attributes);
  schema_free(&state->schema);
  free(state->blocks);
  free(state->dim_givers);
  free(state->field_givers);
  free(state->was_read);
  free(state->unread_path);
  free(state);
}
