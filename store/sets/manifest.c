#include "store/sets/manifest.h"

#include "common/checksum.h"
#include "common/values.h"

#include <errno.h>
#include <jansson.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };
#define SIZE_LIMIT (256 * MIB)

#define CLOCK_FORMAT "{s:I, s:i, s:i, s:i, s:i, s:i, s:i}"
#define FILE_FORMAT "{s:s, s:s, s:I, s:I, s:I, s:o, s:o}"
#define FIELD_FORMAT "{s:s, s:s, s:o}"
#define HEALTH_FORMAT "{s:I, s:I, s:b, s:I}"
#define DIM_FORMAT "[s, I]"

static json_t *crc_json(uint32_t crc) { return json_sprintf("%08x", crc); }

static int out_of_memory(failure *why) {
  errno = ENOMEM;
  return FAIL_ERRNO(why, "cannot hold it");
}

static int add_to_checksum(const char *text, size_t size, void *crc) {
  *(uint32_t *)crc = libdeflate_crc32(*(uint32_t *)crc, text, size);
  return 0;
}

/* Over a canonical form, so that line ends and spacing do not matter. */
static int own_checksum(const json_t *root, uint32_t *crc, failure *why) {
  *crc = 0;
  return json_dump_callback(root, add_to_checksum, crc, JSON_COMPACT | JSON_SORT_KEYS)
             ? out_of_memory(why)
             : CAIRN_OK;
}

static json_t *layout_json(const schema *layout) {
  json_t *list = json_array();
  for (const field *values = layout->fields; values < layout->fields + layout->field_count;
       values++) {
    json_t *dims = json_array();
    for (int d = 0; d < values->rank; d++)
      json_array_append_new(dims, json_pack(DIM_FORMAT, layout->dims[values->dims[d]].name,
                                            (json_int_t)values->shape[d]));
    json_array_append_new(list, json_pack(FIELD_FORMAT, "name", values->name, "type",
                                          type_name(values->type), "dims", dims));
  }
  return list;
}

static bool parse_layout_field(json_t *object, schema *layout) {
  const char *name, *type_text, *names[MAX_DIMS];
  json_t *dims;
  int64_t shape[MAX_DIMS];
  if (json_unpack(object, FIELD_FORMAT, "name", &name, "type", &type_text, "dims", &dims) ||
      json_array_size(dims) > MAX_DIMS)
    return false;
  int rank = (int)json_array_size(dims);
  for (int d = 0; d < rank; d++) {
    json_int_t length;
    if (json_unpack(json_array_get(dims, d), DIM_FORMAT, &names[d], &length)) return false;
    shape[d] = length;
  }
  int type = 0;
  while (type < TYPE_COUNT && strcmp(type_name(type), type_text) != 0) type++;
  failure ignored;
  return !schema_add_shaped(layout, name, type, rank, names, shape, &ignored);
}

/* A field that is left out has no NaN, no infinity and no trouble. */
static json_t *health_json(const listed_file *file) {
  json_t *all = json_object();
  for (const listed_field *item = file->fields; item < file->fields + file->field_count; item++) {
    const field_health *health = &item->health;
    if (health->nonfinite || health->unread_since)
      json_object_set_new(all, item->name,
                          json_pack(HEALTH_FORMAT, "nonfinite", (json_int_t)health->nonfinite,
                                    "nonfinite_since", (json_int_t)health->nonfinite_since,
                                    "masked", health->masked, "unread_since",
                                    (json_int_t)health->unread_since));
  }
  return all;
}

static bool parse_health(json_t *object, field_health *out) {
  json_int_t nonfinite = 0, nonfinite_since = 0, unread_since = 0;
  int masked = false;
  bool sound =
      !object || !json_unpack(object, HEALTH_FORMAT, "nonfinite", &nonfinite, "nonfinite_since",
                              &nonfinite_since, "masked", &masked, "unread_since", &unread_since);
  *out = (field_health){nonfinite, nonfinite_since, masked, unread_since};
  return sound;
}

static json_t *file_json(const listed_file *file) {
  json_t *fields = json_object();
  for (int f = 0; f < file->field_count; f++)
    json_object_set_new(fields, file->fields[f].name, crc_json(file->fields[f].crc));
  json_t *object = json_pack(FILE_FORMAT, "state", file->state, "name", file->name, "size",
                             (json_int_t)file->size, "data_start", (json_int_t)file->data_start,
                             "data_end", (json_int_t)file->data_end, "metadata_crc32",
                             crc_json(file->metadata_crc), "fields", fields);
  json_object_set_new(object, "health", health_json(file));
  if (file->modified) json_object_set_new(object, "modified", json_integer(file->modified));
  if (file->layout.field_count) json_object_set_new(object, "layout", layout_json(&file->layout));
  return object;
}

int manifest_store(const manifest *listing, const char *path, failure *why) {
  const cairn_clock *at = &listing->clock;
  errno = 0;
  json_t *files = json_array();
  for (int n = 0; n < listing->file_count; n++)
    json_array_append_new(files, file_json(&listing->files[n]));
  json_t *root = json_pack(
      "{s:i, s:s, s:s, s:" CLOCK_FORMAT ", s:b, s:s, s:b, s:o}", "format_version", FORMAT_VERSION,
      "run", listing->run.text, "name", listing->name, "clock", "step", (json_int_t)at->step,
      "year", at->year, "month", at->month, "day", at->day, "hour", at->hour, "minute", at->minute,
      "second", at->second, "permanent", listing->permanent, "keep_every", listing->keep_every,
      "edited", listing->edited, "files", files);
  uint32_t crc;
  bool whole = !own_checksum(root, &crc, why) && !json_object_set_new(root, "crc32", crc_json(crc));
  char *json = whole ? json_dumps(root, JSON_INDENT(1)) : NULL;
  json_decref(root);
  /* Where memory runs out, jansson leaves an item out and goes on. */
  if (!json || errno == ENOMEM) {
    free(json);
    return out_of_memory(why);
  }
  char *text = text_format("%s\n", json);
  int code = file_store(path, text, (int64_t)strlen(text), why);
  free(text);
  free(json);
  return code;
}

static bool parse_file(json_t *object, listed_file *out) {
  const char *state, *name;
  json_int_t size, start, end;
  json_t *crc, *fields;
  if (json_unpack(object, FILE_FORMAT, "state", &state, "name", &name, "size", &size, "data_start",
                  &start, "data_end", &end, "metadata_crc32", &crc, "fields", &fields) ||
      *name == '/' || !strncmp(name, "../", 3) || strstr(name, "/../"))
    return false;
  *out = (listed_file){.state = text_copy(state),
                       .name = text_copy(name),
                       .size = size,
                       .modified = json_integer_value(json_object_get(object, "modified")),
                       .data_start = start,
                       .data_end = end};
  bool sound = checksum_parse(json_string_value(crc), &out->metadata_crc);
  json_t *health = json_object_get(object, "health");
  json_object_foreach(fields, name, crc) {
    listed_field *added = listed_file_add_field(out, name, 0);
    sound = sound && checksum_parse(json_string_value(crc), &added->crc) &&
            (!health || parse_health(json_object_get(health, name), &added->health));
  }
  json_t *layout = json_object_get(object, "layout");
  for (size_t n = 0; sound && n < json_array_size(layout); n++)
    sound = parse_layout_field(json_array_get(layout, n), &out->layout);
  return sound && 0 <= start && start <= end && end <= size;
}

static bool parse_body(json_t *root, manifest *out) {
  cairn_clock *at = &out->clock;
  const char *run, *name = "", *keep_every = "";
  json_int_t step;
  int permanent, edited = false;
  json_t *files;
  if (json_unpack(root, "{s:s, s?s, s:" CLOCK_FORMAT ", s:b, s?s, s?b, s:o}", "run", &run, "name",
                  &name, "clock", "step", &step, "year", &at->year, "month", &at->month, "day",
                  &at->day, "hour", &at->hour, "minute", &at->minute, "second", &at->second,
                  "permanent", &permanent, "keep_every", &keep_every, "edited", &edited, "files",
                  &files))
    return false;
  snprintf(out->name, sizeof out->name, "%s", name);
  snprintf(out->run.text, sizeof out->run.text, "%s", run);
  snprintf(out->keep_every, sizeof out->keep_every, "%s", keep_every);
  at->step = step;
  out->permanent = permanent;
  out->edited = edited;
  for (int n = 0; n < (int)json_array_size(files); n++) {
    listed_file *file = APPEND(out->files, out->file_count);
    if (!parse_file(json_array_get(files, n), file)) return false;
    names_add(&out->states, file->state, n);
    out->edited |= file->size && !file->data_end; /* as only sealing leaves a file */
  }
  return true;
}

static int parse(json_t *root, manifest *out, failure *why) {
  uint32_t stated, crc;
  bool states_one = checksum_parse(json_string_value(json_object_get(root, "crc32")), &stated);
  json_object_del(root, "crc32");
  TRY(own_checksum(root, &crc, why));
  if (!states_one || crc != stated)
    return FAIL(why, CAIRN_ERR_DAMAGED, "it fails its own checksum");
  json_int_t version = json_integer_value(json_object_get(root, "format_version"));
  if (version > FORMAT_VERSION)
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "it has format version %lld, and this Cairn reads up to %d; use a newer Cairn",
                version, FORMAT_VERSION);
  return parse_body(root, out) ? CAIRN_OK : FAIL(why, CAIRN_ERR_DAMAGED, "it is incomplete");
}

static int load(const disk_file *file, manifest *out, failure *why) {
  if (file->size > SIZE_LIMIT) return FAIL(why, CAIRN_ERR_DAMAGED, "it is past 256 MiB");
  char *text = NEW(char, file->size + 1);
  int code = disk_read(file, text, file->size, 0, why);
  int bom = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
  json_error_t error;
  errno = 0;
  json_t *root = code ? NULL : json_loadb(text + bom, file->size - bom, 0, &error);
  if (!code)
    code = root ? parse(root, out, why)
                : FAIL(why, CAIRN_ERR_DAMAGED, "line %d is not JSON", error.line);
  /* jansson reports a failed allocation as bad syntax. */
  if (code == CAIRN_ERR_DAMAGED && errno == ENOMEM) code = out_of_memory(why);
  json_decref(root);
  free(text);
  return code;
}

/* A link that leads nowhere may be to an archive that is not mounted. */
int set_file_open(disk_file *file, const char *path, failure *why) {
  why->system_error = 0;
  if (!disk_open(file, path, DISK_READ, why)) return CAIRN_OK;
  if (why->system_error != ENOENT && why->system_error != ENOTDIR) return why->code;
  if (!path_exists(path)) return FAIL(why, CAIRN_ERR_DAMAGED, "it is missing; use a whole copy");
  if (!disk_open(file, path, DISK_READ, why)) return CAIRN_OK;
  if (why->system_error != ENOENT || readlink(path, &(char){0}, 1) < 0) return why->code;
  return FAIL(why, why->code, "it is a link that leads nowhere; put back its target, or remove it");
}

int manifest_load(manifest *listing, const char *set, failure *why) {
  *listing = (manifest){0};
  char *path = path_join(set, MANIFEST_NAME);
  disk_file file;
  int code = set_file_open(&file, path, why);
  if (!code) code = load(&file, listing, why);
  listing->version = file.version;
  if (code) manifest_free(listing);
  disk_close(&file);
  in_file(path, code, why);
  free(path);
  return code;
}

bool manifest_load_head(manifest *listing, const char *set) {
  static const char key[] = "\"files\"", ending[] = "\"files\": []}";
  enum { HEAD_BYTES = 512 };
  char text[HEAD_BYTES + sizeof ending] = "", *path = path_join(set, MANIFEST_NAME);
  disk_file file;
  failure ignored;
  if (!disk_open(&file, path, DISK_READ, &ignored))
    disk_read(&file, text, MIN(file.size, HEAD_BYTES), 0, &ignored);
  disk_close(&file);
  free(path);
  char *files = strstr(text, key);
  if (files) memcpy(files, ending, sizeof ending);
  json_t *root = files ? json_loads(text, 0, NULL) : NULL;
  *listing = (manifest){0};
  bool parsed = root && parse_body(root, listing);
  json_decref(root);
  return parsed;
}

listed_field *listed_file_add_field(listed_file *file, const char *name, uint32_t crc) {
  listed_field *added = APPEND(file->fields, file->field_count);
  *added = (listed_field){text_copy(name), crc, {.nonfinite = NOT_COUNTED}};
  return added;
}

void listed_file_clear_fields(listed_file *file) {
  while (file->field_count) free(file->fields[--file->field_count].name);
}

char *listed_file_path(const listed_file *file, const char *set) {
  return text_format("%s/%.*s", set, (int)strcspn(file->name, "/"), file->name);
}

static void listed_file_free(listed_file *file) {
  listed_file_clear_fields(file);
  schema_free(&file->layout);
  free(file->fields);
  free(file->state);
  free(file->name);
}

void manifest_free(manifest *listing) {
  for (int n = 0; n < listing->file_count; n++) listed_file_free(&listing->files[n]);
  free(listing->files);
  names_free(&listing->states);
  *listing = (manifest){0};
}

const listed_file *manifest_find(const manifest *listing, const char *state) {
  int n = names_find(&listing->states, state);
  return n < 0 ? NULL : &listing->files[n];
}

bool manifest_starts_state(const manifest *listing, int file) {
  return !file || strcmp(listing->files[file].state, listing->files[file - 1].state) != 0;
}

int metadata_checksum(const disk_file *disk, const listed_file *file, uint32_t *crc, failure *why) {
  const int64_t ranges[][2] = {{0, file->data_start}, {file->data_end, file->size}};
  char *buffer = reallocate(NULL, MIB);
  int code = CAIRN_OK;
  *crc = 0;
  for (int n = 0; n < LENGTH(ranges); n++)
    for (int64_t at = ranges[n][0]; !code && at < ranges[n][1]; at += MIB) {
      int64_t size = MIN(MIB, ranges[n][1] - at);
      code = disk_read(disk, buffer, size, at, why);
      if (!code) *crc = libdeflate_crc32(*crc, buffer, size);
    }
  free(buffer);
  return code;
}

int listed_file_measure(listed_file *file, const char *path, failure *why) {
  disk_file disk;
  int code = disk_open(&disk, path, DISK_READ, why);
  file->size = disk.size;
  if (!code) code = metadata_checksum(&disk, file, &file->metadata_crc, why);
  disk_close(&disk);
  return in_file(path, code, why);
}
