/* What MAPL's keys say of one component's state. */
#include "adapters/mapl/keys/keys.h"

#include "adapters/mapl/keys/parsing.h"
#include "common/memory.h"
#include "config/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { INTERNAL, IMPORT, EXPORT, KINDS } state_kind;

static const struct {
  const char *in_key, *in_file;
} KIND_NAMES[KINDS] = {{"INTERNAL", "internal"}, {"IMPORT", "import"}, {"EXPORT", "export"}};

typedef struct {
  const rc_file *rc;
  char component[MAPL_NAME];
  state_kind kind;
} owner;

static int parse_name(const char *name, owner *who, failure *why) {
  const char *joint = strrchr(name, '_');
  for (who->kind = 0; joint && joint > name && who->kind < KINDS; who->kind++) {
    if (!is_one_of(joint + 1, KIND_NAMES[who->kind].in_key) || joint - name >= MAPL_NAME) continue;
    snprintf(who->component, MAPL_NAME, "%.*s", (int)(joint - name), name);
    return CAIRN_OK;
  }
  return FAIL(why, CAIRN_ERR_USAGE,
              "MAPL's keys cannot name the state " QUOTED "; call it <COMP>_INTERNAL, "
              "<COMP>_IMPORT or <COMP>_EXPORT, with at most %d bytes in <COMP>",
              name, MAPL_NAME - 1);
}

/* An internal state's key is tried again without the ensemble id that ends the component's name. */
static int find_file_key(const owner *who, const char *ending, rc_entry *entry,
                         mapl_state_keys *state, failure *why) {
  char key[2 * MAPL_NAME];
  const char *kind = KIND_NAMES[who->kind].in_key;
  int width = 0, length = (int)strlen(who->component);
  snprintf(key, sizeof key, "%s_%s", kind, ending);
  TRY(rc_find(who->rc, who->component, key, entry, why));
  if (entry->line || who->kind != INTERNAL) return CAIRN_OK;
  TRY(rc_integer(who->rc, who->component, "ENS_ID_WIDTH", 0, &width, why));
  if (width == 0 || width >= length) return CAIRN_OK;
  snprintf(key, sizeof key, "%.*s_%s_%s", length - width, who->component, kind, ending);
  TRY(rc_find(who->rc, who->component, key, entry, why));
  if (entry->line) strcpy(state->ensemble_id, who->component + length - width);
  return CAIRN_OK;
}

/* Tries the name out, so that a bad token is found at the start of the run and not at its end. */
static int check_tokens(const mapl_state_keys *state, const char *pattern, failure *why) {
  mapl_state_keys trial = *state;
  char path[SETTING_PATH];
  strcpy(trial.restart, pattern);
  return mapl_restart_name(&trial, &(cairn_clock){0, 2000, 12, 31, 23, 59, 59}, path, why);
}

static int read_file_name(const owner *who, const char *ending, char *path, mapl_state_keys *state,
                          failure *why) {
  rc_entry entry;
  char token[RC_TOKEN];
  TRY(find_file_key(who, ending, &entry, state, why));
  if (!entry.line) return CAIRN_OK;
  rc_token(&entry, token);
  TRY(rc_blame(parse_path(token, path, why), why, who->rc, &entry));
  return rc_blame(check_tokens(state, path, why), why, who->rc, &entry);
}

/* An absent key leaves *value alone. */
static int read_choice(const owner *who, const char *key, const choice *choices, int64_t *value,
                       rc_entry *entry, failure *why) {
  char token[RC_TOKEN];
  TRY(rc_find(who->rc, who->component, key, entry, why));
  if (!entry->line) return CAIRN_OK;
  rc_token(entry, token);
  return rc_blame(choose(token, choices, "choice", value, why), why, who->rc, entry);
}

static int read_type(const owner *who, bool *binary, failure *why) {
  enum { DEFAULT, NETCDF, BINARY };
  static const choice types[] = {
      {"pnc4", NETCDF}, {"default", DEFAULT}, {"binary", BINARY}, {"pbinary", BINARY}, {0}};
  char key[MAPL_NAME];
  rc_entry entry;
  int64_t type = DEFAULT;
  snprintf(key, sizeof key, "%s_CHECKPOINT_TYPE", KIND_NAMES[who->kind].in_key);
  TRY(read_choice(who, key, types, &type, &entry, why));
  if (type == DEFAULT) TRY(read_choice(who, "DEFAULT_CHECKPOINT_TYPE", types, &type, &entry, why));
  *binary = type == BINARY;
  return CAIRN_OK;
}

static bool asks_for_binary(const settings *s, const char *name) {
  owner who = {.rc = &s->rc};
  failure unused;
  bool binary;
  return mapl_keys(s)->keys == MAPL_RC_KEYS && !parse_name(name, &who, &unused) &&
         !read_type(&who, &binary, &unused) && binary;
}

storage mapl_storage(const settings *s, const char *name) {
  storage chosen = settings_storage(s, name);
  if (!settings_give_format(s, name) && asks_for_binary(s, name)) chosen.format = FORMAT_BINARY;
  return chosen;
}

static int read_header_key(const owner *who, mapl_state_keys *state, failure *why) {
  int header = 0;
  if (who->kind == INTERNAL)
    TRY(rc_integer(who->rc, who->component, "INTERNAL_HEADER", 0, &header, why));
  state->header = header && state->binary;
  return CAIRN_OK;
}

/* The keys that cut a restart, or a checkpoint, into several files. */
typedef struct {
  const char *split, *count, *by_face;
} cut_keys;

static int read_cut(const owner *who, cut_keys keys, int *parts, bool *by_face, failure *why) {
  bool split = false;
  TRY(rc_logical(who->rc, who->component, keys.split, &split, why));
  TRY(rc_logical(who->rc, who->component, keys.by_face, by_face, why));
  if (split && *by_face)
    return REFUSE(why, "%s: both %s and %s are YES for %s; choose one", who->rc->path, keys.split,
                  keys.by_face, who->component);
  *parts = split;
  return split ? rc_integer(who->rc, who->component, keys.count, 1, parts, why) : CAIRN_OK;
}

static int read_restart_keys(const owner *who, mapl_state_keys *state, failure *why) {
  bool wanted = who->kind != EXPORT;
  if (!wanted) TRY(rc_logical(who->rc, who->component, "RESTORE_EXPORT_STATE", &wanted, why));
  if (wanted) TRY(read_file_name(who, "RESTART_FILE", state->restart, state, why));
  state->reads = *state->restart;
  TRY(rc_logical(who->rc, who->component, "MAPL_ENABLE_BOOTSTRAP", &state->bootstrap, why));
  return read_cut(who, (cut_keys){"SPLIT_RESTART", "NUM_READERS", "READ_RESTART_BY_FACE"},
                  &state->read_parts, &state->read_by_face, why);
}

static int read_checkpoint_keys(const settings *s, const owner *who, mapl_state_keys *state,
                                failure *why) {
  static const choice directions[] = {{"down", false}, {"up", true}, {0}};
  int64_t up = false;
  TRY(read_choice(who, "CHECKPOINT_POSITIVE", directions, &up, &(rc_entry){0}, why));
  state->positive_up = up;
  if (!s->overwrite_given)
    TRY(rc_logical(who->rc, who->component, "overwrite_checkpoint", &state->overwrite, why));
  TRY(read_file_name(who, "CHECKPOINT_FILE", state->checkpoint, state, why));
  if (!*state->checkpoint) return CAIRN_OK;
  TRY(read_type(who, &(bool){false}, why));
  state->writes_mid_run = who->kind != EXPORT;
  state->writes_final = true;
  TRY(rc_logical(who->rc, who->component, "RECORD_FINAL", &state->writes_final, why));
  TRY(read_cut(who, (cut_keys){"SPLIT_CHECKPOINT", "NUM_WRITERS", "WRITE_RESTART_BY_FACE"},
               &state->write_parts, &state->write_by_face, why));
  if (state->write_parts == 1 && !mapl_keys(s)->spare_ranks_write) state->write_parts = 0;
  if (!state->write_parts || mapl_keys(s)->ny % state->write_parts == 0) return CAIRN_OK;
  return REFUSE(why, "%s: split files need NUM_WRITERS to divide NY, but they are %d and %d",
                who->rc->path, state->write_parts, mapl_keys(s)->ny);
}

/* Text with each % doubled, so that it holds no token. The caller frees it. */
static char *escape(const char *text) {
  char *escaped = NEW(char, 2 * strlen(text) + 1);
  for (char *out = escaped; *text; *out++ = *text++)
    if (*text == '%') *out++ = '%';
  return escaped;
}

static int describe_mapl3(const settings *s, const owner *who, mapl_state_keys *state,
                          failure *why) {
  char *directory = escape(s->directory), *component = escape(who->component);
  char *pattern = text_format("%s/%%y4-%%m2-%%d2T%%h2:%%n2:%%S2/%s_%s.nc", directory, component,
                              KIND_NAMES[who->kind].in_file);
  int code = parse_path(pattern, state->checkpoint, why);
  free(pattern);
  free(component);
  free(directory);
  state->has_tokens = true;
  state->writes_mid_run = state->writes_final = mapl_keys(s)->enabled;
  state->reads = who->kind != EXPORT;
  if (state->reads) strcpy(state->restart, state->checkpoint);
  return code;
}

int mapl_find_state(const settings *s, const char *name, mapl_state_keys *state, failure *why) {
  owner who = {.rc = &s->rc};
  *state = (mapl_state_keys){.overwrite = s->overwrite};
  TRY(parse_name(name, &who, why));
  state->is_export = who.kind == EXPORT;
  if (mapl_keys(s)->keys == MAPL_YAML_KEYS) return describe_mapl3(s, &who, state, why);
  state->stamped = true;
  state->binary = mapl_storage(s, name).format == FORMAT_BINARY;
  TRY(read_header_key(&who, state, why));
  state->has_tokens = who.kind == INTERNAL;
  TRY(read_restart_keys(&who, state, why));
  return read_checkpoint_keys(s, &who, state, why);
}
