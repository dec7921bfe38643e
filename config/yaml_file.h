/* Reads settings in YAML, with libyaml. A yaml_file owns its nodes and their texts, and borrows its
 * path. */
#ifndef CONFIG_YAML_FILE_H
#define CONFIG_YAML_FILE_H

#include "config/keys.h"

#include <yaml.h>

typedef struct {
  const char *path;
  yaml_document_t document;
} yaml_file;

/* After a syntax error, the file holds the lines before it if those stand alone. Either way it goes
 * to yaml_file_close. */
int yaml_file_parse(yaml_file *file, const char *path, const char *text, failure *why);
void yaml_file_close(yaml_file *file);

/* Gives the top-level keys to `all`, which also takes the errors. In a file that is shared with the
 * model, keys that do not resemble Cairn's are left alone. */
void yaml_file_answer(yaml_file *file, bool shared, answers *all);

yaml_node_t *yaml_file_root(yaml_file *file);
yaml_node_t *yaml_file_node(yaml_file *file, int index);

/* The value of a key (one of these words, in any letter case), or NULL. `map` may be NULL, or any
 * kind of node. */
yaml_node_t *yaml_file_member(yaml_file *file, const yaml_node_t *map, const char *key);

/* A sequence has items; a blank has none; anything else is its own only item. */
int yaml_file_length(const yaml_node_t *node);
yaml_node_t *yaml_file_item(yaml_file *file, yaml_node_t *node, int index);

/* Refuses a node that is not a scalar. */
int yaml_file_text(const yaml_node_t *node, const char **text, failure *why);

/* "path:line", which the caller frees. */
char *yaml_file_where(const yaml_file *file, const yaml_node_t *node);

/* As blame does, with the node's place and the key's name. */
int yaml_file_blame(int code, failure *why, const yaml_file *file, const yaml_node_t *node,
                    const char *key);

#endif
