#include "client/ask.h"

#include "client/instance.h"
#include "common/values.h"

#include <stdlib.h>
#include <string.h>

int ask_file(model_state *state, const char *path, const question *asked, int count,
             header_answer *answer) {
  cairn_io *io = state->io;
  if (path) require_path(io, path);
  if (!io->errors.call.code && (!asked->name || (unsigned)asked->type >= TYPE_COUNT))
    failure_set(&io->errors.call, CAIRN_ERR_USAGE, "%s: give a name and a cairn_type",
                io->call.name);
  char *whole = path_for_leader(path);
  header_query query = {whole, state->schema.name, state->schema.optional, (question *)asked,
                        count};
  blob body;
  int code = call_query(io, ASK, header_query_pack(&query), &body);
  *answer = code ? (header_answer){0} : header_answer_unpack(&body);
  blob_free(&body);
  free(whole);
  return code;
}

int cairn_ask_length(cairn_state *state, const char *path, const char *dim, int64_t *length) {
  *length = -1;
  if (!state) return CAIRN_ERR_USAGE;
  TRY(call_begin(state->of->io, "cairn_ask_length of \"%s\" in \"%s\"", dim ? dim : "",
                 path ? path : state->of->schema.name));
  header_answer answer;
  if (!ask_file(state->of, path, &(question){.of_length = true, .name = dim}, 1, &answer))
    *length = answer.items->count;
  header_answer_free(&answer);
  return call_end(state->of->io);
}

int cairn_ask_attribute(cairn_state *state, const char *path, const char *field, const char *name,
                        cairn_type type, int64_t capacity, void *values, int64_t *count) {
  *count = -1;
  if (!state) return CAIRN_ERR_USAGE;
  question asked = {.field = field ? field : "", .name = name, .type = type};
  TRY(call_begin(state->of->io, "cairn_ask_attribute of \"%s:%s\", as type %d, in \"%s\"",
                 asked.field, name ? name : "", (int)type, path ? path : state->of->schema.name));
  header_answer answer;
  if (!ask_file(state->of, path, &asked, 1, &answer)) *count = answer.items->count;
  if (*count >= 0 && capacity > 0) {
    memcpy(values, answer.items->values, MIN(*count, capacity) * type_size(type));
    if (type == CAIRN_TEXT && *count < capacity) ((char *)values)[*count] = '\0';
  }
  header_answer_free(&answer);
  return call_end(state->of->io);
}
