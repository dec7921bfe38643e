#include "server/store/source.h"

#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Dimensions of length 1, such as time, may be on either side alone. */
static bool match_shape(const field *values, const variable *found, stored_field *out) {
  int s = 0;
  for (int d = 0; d < values->rank; d++) {
    out->chunk[d] = 1;
    if (values->shape[d] == 1) continue;
    while (s < found->rank && found->shape[s] == 1) s++;
    if (s == found->rank || found->shape[s] != values->shape[d]) return false;
    out->chunk[d] = found->chunk[s];
    out->strides[d] = found->strides[s++];
  }
  while (s < found->rank && found->shape[s] == 1) s++;
  return s == found->rank;
}

static int match_type(const field *values, const variable *found, bool allow_narrowing,
                      failure *why) {
  const char *stored = found->plain_type ? type_name(found->type) : "of a compound or string type";
  const char *remedy = NULL;
  if (!found->plain_type || (found->type == CAIRN_TEXT) != (values->type == CAIRN_TEXT))
    remedy = "convert the file, or register it as it is";
  else if (found->scaled && found->type != values->type)
    remedy = "it is packed with scale_factor or add_offset, so unpack it first (ncpdq -U)";
  else if (!type_widens(found->type, values->type) && !allow_narrowing)
    remedy = "to accept the loss, set allow_narrowing";
  if (!remedy) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "field \"%s\" is %s in the file, but the model registered %s; %s", values->name,
              stored, type_name(values->type), remedy);
}

/* With another shape, a tool has made a new array and carried the attribute along. */
static void match_label(const variable *found, stored_field *out) {
  const char *text = found->label.text, *shape = strrchr(text, ' ');
  bool parsed = checksum_parse(text, &out->crc) && shape && shape > text + 8;
  out->has_crc =
      parsed ? !strcmp(shape + 1, shape_format(found->rank, found->shape, "x").text) : *text != 0;
  out->mislabelled =
      out->has_crc &&
      strcmp(text, checksum_format(out->crc, found->type, found->rank, found->shape).text) != 0;
}

static int map_field(source *file, int f, bool allow_narrowing, failure *why) {
  const field *values = &file->schema->fields[f];
  stored_field *out = &file->fields[f];
  variable found = {0};
  int code = file->format->describe(file->reader, values->name, &found, why);
  out->addresses = found.addresses;
  if (code) return FAIL(why, code, "field \"%s\": %s", values->name, why->message);
  if (!found.found) return CAIRN_OK;
  if (!match_shape(values, &found, out))
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "field \"%s\" is %s in the file, but the model registered %s; use a restart for "
                "this grid",
                values->name, shape_format(found.rank, found.shape, " x ").text,
                shape_format(values->rank, values->shape, " x ").text);
  TRY(match_type(values, &found, allow_narrowing, why));
  out->type = found.type;
  out->big_endian = found.big_endian;
  if (out->addresses) out->address_count = grid_count(values->rank, values->shape, out->chunk);
  file->wanted[f] = true;
  match_label(&found, out);
  return CAIRN_OK;
}

/* "\"T\", \"Q\"", or as many as a message has room for and a count of the rest. */
static char *list_fields(const schema *state, const bool *chosen, int *count) {
  blob text = {0};
  int unlisted = *count = 0;
  for (int f = 0; f < state->field_count; f++) {
    if (!chosen[f]) continue;
    char *item = text_format("%s\"%s\"", (*count)++ ? ", " : "", state->fields[f].name);
    if (text.size < FAILURE_TEXT - 1024)
      blob_put(&text, item, strlen(item));
    else
      unlisted++;
    free(item);
  }
  char *rest = unlisted ? text_format(" and %d more", unlisted) : text_copy("");
  blob_put_text(&text, rest);
  free(rest);
  return text.bytes;
}

static int check_missing(const source *file, failure *why) {
  const schema *state = file->schema;
  bool *missing = NEW(bool, state->field_count);
  for (int f = 0; f < state->field_count; f++)
    missing[f] =
        !file->wanted[f] && !(state->fields[f].marks & (CAIRN_OPTIONAL | CAIRN_WRITE_ONLY));
  int count;
  char *list = list_fields(state, missing, &count);
  if (count)
    failure_set(why, CAIRN_ERR_MISMATCH,
                "the file lacks the field%s %s; mark what the model can start without as "
                "CAIRN_OPTIONAL",
                count > 1 ? "s" : "", list);
  free(list);
  free(missing);
  return count ? CAIRN_ERR_MISMATCH : CAIRN_OK;
}

static int map_fields(source *file, bool allow_narrowing, failure *why) {
  TRY(disk_open(&file->disk, file->path, DISK_READ, why));
  TRY(format_identify(&file->disk, &file->format, why));
  TRY(file->format->open(&file->disk, &file->reader, why));
  for (int f = 0; f < file->schema->field_count; f++)
    if (!(file->schema->fields[f].marks & CAIRN_WRITE_ONLY))
      TRY(map_field(file, f, allow_narrowing, why));
  return check_missing(file, why);
}

static source source_new(const char *path, const schema *state) {
  return (source){.schema = state,
                  .path = text_copy(path),
                  .wanted = NEW(bool, state->field_count),
                  .fields = NEW(stored_field, state->field_count)};
}

int source_map(source *out, const char *path, const schema *state, bool allow_narrowing,
               failure *why) {
  *out = source_new(path, state);
  int code = map_fields(out, allow_narrowing, why);
  source_close(out);
  return in_file(path, code, why);
}

int source_verify(const source *file, const uint32_t *crcs, failure *why) {
  bool *wrong = NEW(bool, file->schema->field_count);
  for (int f = 0; f < file->schema->field_count; f++)
    wrong[f] = file->wanted[f] && stored_field_differs(&file->fields[f], crcs[f]);
  int count;
  char *list = list_fields(file->schema, wrong, &count);
  if (count)
    failure_set(why, CAIRN_ERR_CHECKSUM, "%s: the values of the field%s %s fail their checksum",
                file->path, count > 1 ? "s" : "", list);
  free(list);
  free(wrong);
  return count ? CAIRN_ERR_CHECKSUM : CAIRN_OK;
}

void source_put(blob *message, const source *file) {
  blob_put_text(message, file->path);
  for (int f = 0; f < file->schema->field_count; f++) {
    PUT(message, file->wanted[f]);
    PUT(message, file->fields[f]);
    blob_put(message, file->fields[f].addresses, file->fields[f].address_count * sizeof(int64_t));
  }
}

void source_get(blob *message, source *out, const schema *state) {
  *out = source_new(blob_get_text(message), state);
  for (int f = 0; f < state->field_count; f++) {
    stored_field *stored = &out->fields[f];
    GET(message, out->wanted[f]);
    GET(message, *stored);
    size_t size = stored->address_count * sizeof(int64_t);
    stored->addresses = duplicate(blob_take(message, size), size);
  }
}

void source_close(source *file) {
  if (file->reader) file->format->close(file->reader);
  file->reader = NULL;
  disk_close(&file->disk);
}

void source_free(source *file) {
  if (!file->schema) return;
  source_close(file);
  for (int f = 0; f < file->schema->field_count; f++) free(file->fields[f].addresses);
  free(file->fields);
  free(file->wanted);
  free(file->path);
  *file = (source){0};
}
