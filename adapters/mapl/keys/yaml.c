/* MAPL 3's keys for checkpoints and servers, in cap.yaml. */
#include "adapters/mapl/keys/parsing.h"

#include "common/memory.h"
#include "config/times.h"
#include "config/values.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Blames a failed call on a node of `file`, and returns. */
#define TRY_AT(node, key, call) TRY(yaml_file_blame(call, why, file, node, key))

static yaml_node_t *section(yaml_file *file, const char *outer, const char *inner) {
  return yaml_file_member(file, yaml_file_member(file, yaml_file_root(file), outer), inner);
}

/* One of cap.checkpointing's. An absent key leaves *on alone. */
static int read_switch(yaml_file *file, const char *key, bool *on, failure *why) {
  yaml_node_t *node = yaml_file_member(file, section(file, "cap", "checkpointing"), key);
  const char *text;
  if (!node) return CAIRN_OK;
  TRY_AT(node, key, yaml_file_text(node, &text, why));
  TRY_AT(node, key, parse_logical(text, on, why));
  return CAIRN_OK;
}

/* Makes a node the answer to one of Cairn's keys, without a prefix if it has that. */
static int imply(yaml_file *file, const yaml_node_t *node, const char *prefix, const char *key,
                 answers *all, failure *why) {
  const char *text;
  TRY_AT(node, key, yaml_file_text(node, &text, why));
  if (!strncasecmp(text, prefix, strlen(prefix))) text += strlen(prefix);
  char *where = yaml_file_where(file, node);
  answers_give(all, FROM_MODELS_KEYS, key, where, text);
  free(where);
  return CAIRN_OK;
}

static int imply_all(settings *out, yaml_file *file, answers *all, failure *why) {
  const yaml_node_t *path = yaml_file_member(file, section(file, "cap", "checkpointing"), "path");
  const yaml_node_t *kind = section(file, "esmf", "defaultCalKind");
  TRY(read_switch(file, "enabled", &mapl_keys(out)->enabled, why));
  if (path)
    TRY(imply(file, path, "", "directory", all, why));
  else
    answers_give(all, FROM_MODELS_KEYS, "directory", file->path, "checkpoint");
  return kind ? imply(file, kind, "ESMF_CALKIND_", "calendar", all, why) : CAIRN_OK;
}

bool mapl_yaml_answer(settings *out, yaml_file *file, answers *all) {
  failure why;
  if (!yaml_file_member(file, yaml_file_root(file), "cap mapl")) return false;
  mapl_keys(out)->keys = MAPL_YAML_KEYS;
  if (imply_all(out, file, all, &why)) failure_keep_first(&all->first, &why);
  return true;
}

/* Refuses a misspelt or repeated key in a map of which Cairn knows every key. */
static int check_keys(yaml_file *file, const yaml_node_t *map, const char *name,
                      const choice *known, failure *why) {
  if (map->type != YAML_MAPPING_NODE)
    TRY_AT(map, name, REFUSE(why, "write keys under this, such as \"%s: ...\"", known->name));
  unsigned seen = 0;
  const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
  for (; pair < map->data.mapping.pairs.top; pair++) {
    const yaml_node_t *key = yaml_file_node(file, pair->key);
    const char *text;
    int64_t bit;
    TRY_AT(key, name, yaml_file_text(key, &text, why));
    TRY_AT(key, name, choose(text, known, "key", &bit, why));
    if (seen & bit) TRY_AT(key, name, REFUSE(why, QUOTED " is given twice; remove one", text));
    seen |= (unsigned)bit;
  }
  return CAIRN_OK;
}

static int read_length(const yaml_node_t *node, interval *length, failure *why) {
  const char *text;
  TRY(yaml_file_text(node, &text, why));
  TRY(parse_interval(text, length, why));
  if (length->unit == IN_SECONDS || length->unit == IN_MONTHS) return CAIRN_OK;
  return REFUSE(why, QUOTED " is not model time; write it like PT6H", text);
}

static int add_from_date(const yaml_node_t *node, interval every, schedule *marks, failure *why) {
  const char *text;
  TRY(yaml_file_text(node, &text, why));
  TRY(parse_date(text, &every.origin, why));
  return schedule_add(marks, &every, why);
}

static int add_offset(const yaml_node_t *node, mapl_settings *mapl, failure *why) {
  if (mapl->offset_count == LENGTH(mapl->offsets))
    return REFUSE(why, "there are over %d; use a frequency", LENGTH(mapl->offsets));
  return read_length(node, &mapl->offsets[mapl->offset_count++], why);
}

static int read_alarm(settings *out, yaml_file *file, const yaml_node_t *alarm, failure *why) {
  static const choice known[] = {
      {"frequency", 1}, {"refTime", 2}, {"times", 4}, {"offsets", 8}, {0}};
  TRY(check_keys(file, alarm, "alarms", known, why));
  yaml_node_t *frequency = yaml_file_member(file, alarm, "frequency");
  yaml_node_t *reference = yaml_file_member(file, alarm, "refTime");
  yaml_node_t *times = yaml_file_member(file, alarm, "times");
  yaml_node_t *offsets = yaml_file_member(file, alarm, "offsets");
  if (!frequency != !reference)
    TRY_AT(alarm, "alarms", REFUSE(why, "give both frequency and refTime"));
  if (frequency) {
    interval every;
    TRY_AT(frequency, "frequency", read_length(frequency, &every, why));
    TRY_AT(reference, "refTime", add_from_date(reference, every, &out->schedule, why));
  }
  for (int i = 0; i < yaml_file_length(times); i++) {
    const yaml_node_t *item = yaml_file_item(file, times, i);
    TRY_AT(item, "times", add_from_date(item, (interval){.unit = IN_SECONDS}, &out->schedule, why));
  }
  for (int i = 0; i < yaml_file_length(offsets); i++) {
    const yaml_node_t *item = yaml_file_item(file, offsets, i);
    TRY_AT(item, "offsets", add_offset(item, mapl_keys(out), why));
  }
  return CAIRN_OK;
}

static int read_checkpointing(settings *out, yaml_file *file, failure *why) {
  static const choice known[] = {{"enabled", 1}, {"final", 2}, {"path", 4}, {"alarms", 8}, {0}};
  const yaml_node_t *top = section(file, "cap", "checkpointing");
  if (yaml_file_length(top)) TRY(check_keys(file, top, "checkpointing", known, why));
  if (!mapl_keys(out)->enabled) {
    mapl_note(mapl_keys(out),
              "%s: cap.checkpointing.enabled is not true, so MAPL's keys write nothing",
              file->path);
    return CAIRN_OK;
  }
  bool final = true;
  TRY(read_switch(file, "final", &final, why));
  if (!final)
    mapl_note(mapl_keys(out), "%s: final has no effect: as in MAPL, the end is always written",
              file->path);
  yaml_node_t *alarms = yaml_file_member(file, top, "alarms");
  for (int i = 0; i < yaml_file_length(alarms); i++)
    TRY(read_alarm(out, file, yaml_file_item(file, alarms, i), why));
  return CAIRN_OK;
}

static int read_servers(mapl_settings *mapl, yaml_file *file, failure *why) {
  const yaml_node_t *servers = section(file, "mapl", "servers");
  if (!yaml_file_length(servers)) return CAIRN_OK;
  if (servers->type != YAML_MAPPING_NODE)
    TRY_AT(servers, "servers", REFUSE(why, "write each server as \"name: {num_nodes: N}\""));
  const yaml_node_pair_t *pair = servers->data.mapping.pairs.start;
  for (; pair < servers->data.mapping.pairs.top; pair++) {
    const yaml_node_t *server = yaml_file_node(file, pair->value);
    const yaml_node_t *nodes = yaml_file_member(file, server, "num_nodes");
    const char *text;
    int count;
    if (server == yaml_file_member(file, servers, "model")) continue;
    if (!nodes) TRY_AT(server, "servers", REFUSE(why, "give this server its num_nodes"));
    TRY_AT(nodes, "num_nodes", yaml_file_text(nodes, &text, why));
    TRY_AT(nodes, "num_nodes", parse_count(text, 0, &count, why));
    mapl->server_nodes += MIN(count, INT_MAX - mapl->server_nodes);
  }
  return CAIRN_OK;
}

int mapl_yaml_read(settings *out, yaml_file *file, failure *why) {
  mapl_settings *mapl = mapl_keys(out);
  if (mapl->keys != MAPL_YAML_KEYS) return CAIRN_OK;
  const yaml_node_t *count = section(file, "mapl", "model_petcount");
  const char *text;
  if (count) {
    TRY_AT(count, "model_petcount", yaml_file_text(count, &text, why));
    TRY_AT(count, "model_petcount", parse_count(text, 1, &mapl->model_ranks, why));
  }
  mapl->spare_ranks_write = true;
  TRY(read_servers(mapl, file, why));
  if (mapl->server_nodes && !count)
    return REFUSE(why,
                  "%s: the model takes every rank, leaving none for mapl.servers; add "
                  "mapl.model_petcount",
                  file->path);
  return read_checkpointing(out, file, why);
}
