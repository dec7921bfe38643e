/* Asking a file for its lengths and attributes. */
#include "client/client.h"
#include "common/values.h"

int ask_file(model_state *state, const char *path, const question *asked, int count, blob *answer,
             file_version *version) {
  cairn_io *io = state->io;
  if (path) require_path(io, path);
  if (!io->why.code && (!asked->name || (unsigned)asked->type >= TYPE_COUNT))
    failure_set(&io->why, CAIRN_ERR_USAGE, "%s: give a name and a cairn_type", io->call);
  blob order = {0};
  put_path(&order, path);
  blob_put_text(&order, state->schema.name);
  PUT(&order, state->schema.optional);
  for (int n = 0; n < count; n++) {
    PUT(&order, asked[n]);
    blob_put_text(&order, asked[n].field ? asked[n].field : "");
    blob_put_text(&order, asked[n].name ? asked[n].name : "");
  }
  TRY(call_query(io, ASK, &order, answer));
  blob_get(answer, version ? version : &(file_version){0}, sizeof *version);
  return CAIRN_OK;
}

int cairn_ask_length(cairn_state *state, const char *path, const char *dim, int64_t *length) {
  *length = -1;
  if (!state) return CAIRN_ERR_USAGE;
  TRY(call_begin(state->of->io, "cairn_ask_length of \"%s\" in \"%s\"", dim ? dim : "",
                 path ? path : state->of->schema.name));
  blob answer;
  if (!ask_file(state->of, path, &(question){.of_length = true, .name = dim}, 1, &answer, NULL))
    *length = blob_get_int(&answer);
  blob_free(&answer);
  return call_end(state->of->io);
}

int cairn_ask_attribute(cairn_state *state, const char *path, const char *field, const char *name,
                        cairn_type type, int64_t capacity, void *values, int64_t *count) {
  *count = -1;
  if (!state) return CAIRN_ERR_USAGE;
  question asked = {.field = field ? field : "", .name = name, .type = type};
  TRY(call_begin(state->of->io, "cairn_ask_attribute of \"%s:%s\", as type %d, in \"%s\"",
                 asked.field, name ? name : "", (int)type, path ? path : state->of->schema.name));
  blob answer;
  if (!ask_file(state->of, path, &asked, 1, &answer, NULL)) *count = blob_get_int(&answer);
  if (*count >= 0 && capacity > 0) {
    blob_get(&answer, values, MIN(*count, capacity) * type_size(type));
    if (type == CAIRN_TEXT && *count < capacity) ((char *)values)[*count] = '\0';
  }
  blob_free(&answer);
  return call_end(state->of->io);
}
