#include "config/yaml_file.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* libyaml takes quadratic time in the depth and in the number of anchors. */
enum { DEPTH_LIMIT = 32, EVENT_LIMIT = 10000 };

static void start_parser(yaml_parser_t *parser, const char *text, size_t size) {
  yaml_parser_initialize(parser);
  yaml_parser_set_input_string(parser, (const unsigned char *)text, size);
}

static size_t lines_in(const char *text, size_t size) {
  size_t lines = 0;
  for (size_t i = 0; i < size; i++) lines += text[i] == '\n';
  return lines;
}

static size_t size_of_lines(const char *text, size_t lines) {
  size_t size = 0;
  for (; lines && text[size]; size++) lines -= text[size] == '\n';
  return size;
}

/* *line, from 0, is where the trouble starts. */
static int explain(const yaml_parser_t *parser, const char *text, size_t *line, failure *why) {
  const char *problem = parser->problem ? parser->problem : "out of memory";
  if (parser->error == YAML_READER_ERROR) {
    *line = lines_in(text, MIN(parser->problem_offset, strlen(text)));
    return REFUSE(why, "%s; save the file as plain UTF-8 text", problem);
  }
  /* A quote or bracket that was left open is only noticed further on. */
  bool left_open =
      parser->context && (parser->error == YAML_SCANNER_ERROR || strstr(parser->context, "flow"));
  *line = left_open ? parser->context_mark.line : parser->problem_mark.line;
  return REFUSE(why,
                "this is not valid YAML (%s); write \"key: value\", and check the indentation, "
                "quotes and brackets",
                problem);
}

/* Reads the text through once without building anything. */
static int check_shape(const char *text, size_t *line, failure *why) {
  yaml_parser_t parser;
  start_parser(&parser, text, strlen(text));
  int code = CAIRN_OK, depth = 0, events = 0, documents = 0;
  for (yaml_event_type_t type = YAML_NO_EVENT; !code && type != YAML_STREAM_END_EVENT;) {
    yaml_event_t event;
    if (!yaml_parser_parse(&parser, &event)) {
      code = explain(&parser, text, line, why);
      break;
    }
    type = event.type;
    *line = event.start_mark.line;
    yaml_event_delete(&event);
    bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
    documents += type == YAML_DOCUMENT_START_EVENT;
    depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
    if (depth > DEPTH_LIMIT || ++events > EVENT_LIMIT)
      code = REFUSE(why, "the file is over the limit of %d items, or of %d levels", EVENT_LIMIT,
                    DEPTH_LIMIT);
    if (opens && documents > 1)
      code = REFUSE(why, "a second YAML document starts here; remove the \"---\" before it");
  }
  yaml_parser_delete(&parser);
  return code;
}

static int load(yaml_file *file, const char *text, size_t size, size_t *line, failure *why) {
  yaml_parser_t parser;
  start_parser(&parser, text, size);
  int code = yaml_parser_load(&parser, &file->document) ? 0 : explain(&parser, text, line, why);
  yaml_parser_delete(&parser);
  if (code) file->document = (yaml_document_t){0};
  return code;
}

/* YAML forbids tabs in indentation, but editors put them there. */
static char *expand_indentation(const char *text) {
  enum { TAB_STOP = 8 };
  char *expanded = NEW(char, TAB_STOP *strlen(text) + 1), *out = expanded;
  while (*text) {
    char *start = out;
    for (; *text && strchr(" \t-", *text); text++) {
      *out++ = *text == '-' ? '-' : ' ';
      while (*text == '\t' && (out - start) % TAB_STOP) *out++ = ' ';
    }
    while (*text && (*out++ = *text++) != '\n') continue;
  }
  return expanded;
}

int yaml_file_parse(yaml_file *file, const char *path, const char *text, failure *why) {
  *file = (yaml_file){.path = path};
  char *expanded = expand_indentation(text);
  size_t line = 0;
  int code = check_shape(expanded, &line, why);
  if (!code) code = load(file, expanded, strlen(expanded), &line, why);
  if (code) load(file, expanded, size_of_lines(expanded, line), &(size_t){0}, &(failure){0});
  free(expanded);
  return blame(code, why, "%s:%zu", path, line + 1);
}

void yaml_file_close(yaml_file *file) { yaml_document_delete(&file->document); }

yaml_node_t *yaml_file_root(yaml_file *file) { return yaml_file_node(file, 1); }

yaml_node_t *yaml_file_node(yaml_file *file, int index) {
  return yaml_document_get_node(&file->document, index);
}

static const char *scalar(const yaml_node_t *node) {
  return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_plain(const yaml_node_t *node) {
  return scalar(node) && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

yaml_node_t *yaml_file_member(yaml_file *file, const yaml_node_t *map, const char *key) {
  if (!map || map->type != YAML_MAPPING_NODE) return NULL;
  const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
  for (; pair < map->data.mapping.pairs.top; pair++) {
    const char *name = scalar(yaml_file_node(file, pair->key));
    if (name && is_one_of(name, key)) return yaml_file_node(file, pair->value);
  }
  return NULL;
}

int yaml_file_length(const yaml_node_t *node) {
  if (!node || (is_plain(node) && !*scalar(node))) return 0;
  if (node->type != YAML_SEQUENCE_NODE) return 1;
  return (int)(node->data.sequence.items.top - node->data.sequence.items.start);
}

yaml_node_t *yaml_file_item(yaml_file *file, yaml_node_t *node, int index) {
  if (node->type != YAML_SEQUENCE_NODE) return node;
  return yaml_file_node(file, node->data.sequence.items.start[index]);
}

int yaml_file_text(const yaml_node_t *node, const char **text, failure *why) {
  *text = scalar(node);
  if (!*text) return REFUSE(why, "a plain value belongs here, not a list or \"key: value\"");
  if (strlen(*text) < node->data.scalar.length) return REFUSE(why, "remove the NUL in the value");
  if (is_plain(node) && is_one_of(*text, "~ null")) *text = "none";
  return CAIRN_OK;
}

char *yaml_file_where(const yaml_file *file, const yaml_node_t *node) {
  return text_format("%s:%zu", file->path, node->start_mark.line + 1);
}

int yaml_file_blame(int code, failure *why, const yaml_file *file, const yaml_node_t *node,
                    const char *key) {
  return blame(code, why, "%s:%zu: %.200s", file->path, node->start_mark.line + 1, key);
}

/* Each "a: b" becomes the item a=b, and "default: b" the item b. */
static int answer_map(yaml_file *file, const yaml_node_t *map, const char *name, key_answer *to,
                      failure *why) {
  const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
  for (; pair < map->data.mapping.pairs.top; pair++) {
    const yaml_node_t *key = yaml_file_node(file, pair->key);
    const char *left, *right;
    int code = yaml_file_text(key, &left, why);
    if (!code) code = yaml_file_text(yaml_file_node(file, pair->value), &right, why);
    if (code) return yaml_file_blame(code, why, file, key, name);
    /* An alias may repeat a long text many times. What is cut here is still too long to pass. */
    char *item = is_one_of(left, "default") ? text_format("%.1000s", right)
                                            : text_format("%.1000s=%.1000s", left, right);
    char *where = yaml_file_where(file, key);
    answer_add(to, where, item);
    free(where);
    free(item);
  }
  return CAIRN_OK;
}

static int answer_pair(yaml_file *file, const yaml_node_pair_t *pair, answers *all, failure *why) {
  yaml_node_t *key = yaml_file_node(file, pair->key), *value = yaml_file_node(file, pair->value);
  const char *name, *text;
  TRY(yaml_file_blame(yaml_file_text(key, &name, why), why, file, key, "key"));
  char *where = yaml_file_where(file, key);
  key_answer *to = answers_open(all, FROM_FILE, name, where);
  free(where);
  if (to && value->type == YAML_MAPPING_NODE && is_one_of(name, "format compression split hints"))
    return answer_map(file, value, name, to, why);
  size_t size = 0;
  for (int i = 0; to && i < yaml_file_length(value); i++) {
    const yaml_node_t *item = yaml_file_item(file, value, i);
    TRY(yaml_file_blame(yaml_file_text(item, &text, why), why, file, item, name));
    if ((size += strlen(text)) > SETTINGS_FILE_LIMIT) /* through aliases */
      return yaml_file_blame(REFUSE(why, "the list is over the limit of 1 MiB"), why, file, key,
                             name);
    where = yaml_file_where(file, item);
    answer_add(to, where, text);
    free(where);
  }
  return CAIRN_OK;
}

void yaml_file_answer(yaml_file *file, bool shared, answers *all) {
  const yaml_node_t *root = yaml_file_root(file);
  failure why;
  if (yaml_file_length(root) == 0) return;
  if (root->type != YAML_MAPPING_NODE) {
    failure_set(&why, CAIRN_ERR_SETTING,
                "%s:%zu: write each setting as \"key: value\", with a blank after the colon",
                file->path, root->start_mark.line + 1);
    failure_keep_first(&all->first, &why);
    return;
  }
  const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
  for (; pair < root->data.mapping.pairs.top; pair++) {
    const char *name = scalar(yaml_file_node(file, pair->key));
    if (shared && !(name && resembles_key(name))) continue;
    if (answer_pair(file, pair, all, &why)) failure_keep_first(&all->first, &why);
  }
}
