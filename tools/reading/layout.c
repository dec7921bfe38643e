#include "tools/reading/layout.h"

#include "config/load.h"
#include "config/values.h"
#include "config/yaml_file.h"
#include "store/disk.h"

#include <stdlib.h>
#include <string.h>

/* Low enough that no offset in the file overflows, whatever the records' markers add. */
#define BYTE_LIMIT (INT64_C(1) << 50)

typedef struct {
  yaml_file file;
  binary_layout *out;
  int64_t bytes;
} parser;

static int add_dim(parser *self, const yaml_node_t *key, const yaml_node_t *value, failure *why) {
  schema *state = &self->out->schema;
  const char *name, *text;
  int length;
  dim added;
  TRY(yaml_file_text(key, &name, why));
  TRY(yaml_file_text(value, &text, why));
  TRY(parse_count(text, 1, &length, why));
  if (names_find(&state->dim_names, name) >= 0)
    return REFUSE(why, QUOTED " is given twice; remove one of the two", name);
  TRY(schema_define_dim(state, name, length, false, &added, why));
  schema_add_dim(state, &added);
  return CAIRN_OK;
}

static int add_dims(parser *self, const yaml_node_t *map, failure *why) {
  if (map->type != YAML_MAPPING_NODE)
    return yaml_file_blame(REFUSE(why, "give each as \"name: length\""), why, &self->file, map,
                           "dimensions");
  const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
  for (; pair < map->data.mapping.pairs.top; pair++) {
    const yaml_node_t *key = yaml_file_node(&self->file, pair->key);
    int code = add_dim(self, key, yaml_file_node(&self->file, pair->value), why);
    TRY(yaml_file_blame(code, why, &self->file, key, "dimensions"));
  }
  return CAIRN_OK;
}

static int add_field(parser *self, const char *name, yaml_node_t *list, failure *why) {
  schema *state = &self->out->schema;
  const char *dims[MAX_DIMS];
  int64_t shape[MAX_DIMS];
  int rank = yaml_file_length(list);
  if (rank > MAX_DIMS) return REFUSE(why, "give " QUOTED " at most %d dimensions", name, MAX_DIMS);
  for (int d = 0; d < rank; d++) {
    TRY(yaml_file_text(yaml_file_item(&self->file, list, d), &dims[d], why));
    int found = names_find(&state->dim_names, dims[d]);
    if (found < 0)
      return REFUSE(why, QUOTED " has the dimension " QUOTED "; add that under \"dimensions\"",
                    name, dims[d]);
    shape[d] = state->dims[found].length;
  }
  if (names_find(&state->field_names, name) >= 0)
    return REFUSE(why, QUOTED " is listed twice; rename one of the two", name);
  TRY(schema_add_shaped(state, name, CAIRN_F32, rank, dims, shape, why));
  self->bytes += field_bytes(&state->fields[state->field_count - 1]);
  return self->bytes > BYTE_LIMIT ? REFUSE(why, "the fields pass 1 PiB; check the lengths") : 0;
}

static int add_variable(parser *self, const yaml_node_t *item, failure *why) {
  static const char *const texts[] = {"long_name", "units"};
  binary_layout *out = self->out;
  yaml_node_t *name = yaml_file_member(&self->file, item, "short_name");
  yaml_node_t *dims = yaml_file_member(&self->file, item, "dimension dimensions");
  if (!name || !dims) return REFUSE(why, "give each a \"%s\"", name ? "dimension" : "short_name");
  const char *text;
  TRY(yaml_file_text(name, &text, why));
  TRY(add_field(self, text, dims, why));
  for (int n = 0; n < LENGTH(texts); n++) {
    const yaml_node_t *value = yaml_file_member(&self->file, item, texts[n]);
    if (!value) continue;
    TRY(yaml_file_text(value, &text, why));
    if (strlen(text) > SETTING_PATH)
      return REFUSE(why, "give a %s of at most %d bytes", texts[n], SETTING_PATH);
    TRY(attributes_set(&out->attributes, &out->schema, out->schema.field_count - 1, texts[n],
                       CAIRN_TEXT, (int64_t)strlen(text), text, why));
  }
  return CAIRN_OK;
}

static int parse_document(parser *self, failure *why) {
  const yaml_node_t *root = yaml_file_root(&self->file);
  yaml_node_t *dims = yaml_file_member(&self->file, root, "dimensions");
  yaml_node_t *variables = yaml_file_member(&self->file, root, "variables");
  if (!dims || !yaml_file_length(variables))
    return REFUSE(why, "%s: there are no \"%s\"; give a layout as GEOS's bin2nc takes it",
                  self->file.path, dims ? "variables" : "dimensions");
  TRY(add_dims(self, dims, why));
  for (int n = 0; n < yaml_file_length(variables); n++) {
    const yaml_node_t *item = yaml_file_item(&self->file, variables, n);
    TRY(yaml_file_blame(add_variable(self, item, why), why, &self->file, item, "variables"));
  }
  return CAIRN_OK;
}

int layout_parse(binary_layout *out, const char *path, const char *bytes, size_t size,
                 failure *why) {
  *out = (binary_layout){0};
  char *text = NULL;
  TRY(blame(clean_text(bytes, size, &text, why), why, "%s", path));
  parser self = {.out = out};
  int code = yaml_file_parse(&self.file, path, text, why);
  if (!code) code = parse_document(&self, why);
  yaml_file_close(&self.file);
  free(text);
  return code;
}

int layout_load(binary_layout *out, const char *path, failure *why) {
  *out = (binary_layout){0};
  disk_file file;
  TRY(in_file(path, disk_open(&file, path, DISK_READ, why), why));
  int64_t size = MIN(file.size, SETTINGS_FILE_LIMIT + 1);
  char *bytes = NEW(char, size);
  int code = in_file(path, disk_read(&file, bytes, size, 0, why), why);
  if (!code) code = layout_parse(out, path, bytes, size, why);
  free(bytes);
  disk_close(&file);
  return code;
}
