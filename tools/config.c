/* cairn config: reads the settings as a job would, and says where each came from. */
#include "adapters/mapl/keys/keys.h"
#include "adapters/mapl/keys/parsing.h"
#include "server/formats.h"
#include "store/sets/catalog.h"
#include "tools/frame/report.h"
#include "tools/frame/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  mapl_settings mapl;
  answers said;
  table rows;
  json_t *keys, *notes;
} review;

static void add_row(review *all, const char *key, const char *value, const char *origin) {
  if (json_object_get(all->keys, key)) return; /* in an rc file, the first line of a key counts */
  table_add(&all->rows, "%s", key);
  table_add(&all->rows, "%s", value);
  table_add(&all->rows, "%s", origin);
  json_object_set_new(
      all->keys, key,
      json_pack("{s:o, s:o}", "value", report_text(value), "from", report_text(origin)));
}

/* Some of Cairn's keys, when they are not given, follow from MAPL's and the size of the job. */
static const char *value_from_mapl(const settings *chosen, const char *key) {
  const mapl_settings *mapl = mapl_keys(chosen);
  if (!strcmp(key, "writers") && mapl->spare_ranks_write && mapl->model_ranks)
    return "the ranks beyond the model's and its servers'";
  if (!strcmp(key, "inline_writers") && mapl->keys == MAPL_RC_KEYS)
    return mapl->spare_ranks_write ? "NUM_WRITERS, but at least 1 per node" : "NUM_WRITERS";
  if (!strcmp(key, "every") && mapl->keys != MAPL_NO_KEYS &&
      (chosen->schedule.count || mapl->offset_count))
    return mapl->keys == MAPL_RC_KEYS ? "RECORD_FREQUENCY" : "the alarms of cap.checkpointing";
  return NULL;
}

static void add_setting(review *all, int number) {
  const setting_key *key = &SETTING_KEYS[number];
  const key_answer *winner = answers_winner(&all->said, number);
  if (!winner) {
    const char *implied = value_from_mapl(&all->mapl.cairn, key->name);
    add_row(all, key->name, implied ? implied : key->initial, implied ? "MAPL's keys" : "default");
    return;
  }
  char *value = text_copy(winner->count ? winner->items[0].text : "none");
  for (int n = 1; n < winner->count; n++) {
    char *longer = text_format("%s, %s", value, winner->items[n].text);
    free(value);
    value = longer;
  }
  add_row(all, key->name, value, winner->where);
  free(value);
}

/* Its fields are not known yet, so it is given one that every format can hold. */
static int check_storage(const review *all, const char *state, failure *why) {
  schema stored = {.storage = mapl_storage(&all->mapl.cairn, state)};
  int code =
      schema_add_shaped(&stored, "field", CAIRN_F32, 1, (const char *[]){"x"}, (int64_t[]){1}, why);
  if (!code) code = format_check(writer_format(&stored), &stored, why);
  schema_free(&stored);
  return code && *state ? FAIL(why, code, "state \"%s\": %s", state, why->message) : code;
}

/* A job finds these faults only once the model has added its states. */
static int check_storages(const review *all, failure *why) {
  const by_state *lists[] = {&all->mapl.cairn.format, &all->mapl.cairn.compression,
                             &all->mapl.cairn.split};
  for (int n = 0; n < LENGTH(lists); n++)
    for (int i = 0; i < lists[n]->count; i++)
      TRY(check_storage(all, lists[n]->items[i].state, why));
  return CAIRN_OK;
}

static int check_mapl_state(const review *all, const char *key, failure *why) {
  const char *end = strstr(key, "_RESTART_FILE");
  if (!end) end = strstr(key, "_CHECKPOINT_FILE");
  if (!end) return CAIRN_OK;
  char *name = text_format("%.*s", (int)(end - key), key), *kind = strrchr(name, '_');
  mapl_state_keys *state = NEW(mapl_state_keys, 1);
  bool is_state = kind && is_one_of(kind, "_internal _import _export");
  int code = is_state ? mapl_find_state(&all->mapl.cairn, name, state, why) : CAIRN_OK;
  if (!code && is_state) code = check_storage(all, name, why);
  free(state);
  free(name);
  return code;
}

static int add_mapl_keys(review *all, failure *why) {
  const rc_file *rc = &all->mapl.cairn.rc;
  int code = CAIRN_OK;
  for (rc_entry entry = {0}; !code && all->mapl.keys == MAPL_RC_KEYS && rc_next(rc, &entry);) {
    char *key = text_format("%.*s", entry.key_length, entry.key);
    char *value = text_format("%.*s", (int)strcspn(entry.rest, "\n"), entry.rest);
    char *origin = text_format("%s:%d", rc->path, entry.line);
    if (mapl_rc_owns(&entry) || is_one_of(key, "nx ny ioserver_nodes")) {
      add_row(all, key, value, origin);
      code = check_mapl_state(all, key, why);
    }
    free(origin);
    free(value);
    free(key);
  }
  return code;
}

static void add_note(review *all, const char *start, const char *text, int length) {
  char *line = text_format("%s%.*s", start, length, text);
  json_array_append_new(all->notes, report_text(line));
  free(line);
}

/* These are notes and not errors, because the job may run in another directory or on other mounts.
 */
static void look_at_directories(review *all) {
  const settings *chosen = &all->mapl.cairn;
  chosen_set found = {0};
  failure why;
  set_search search = {.directory = chosen->directory, .start_from = chosen->start_from};
  if (catalog_check_writable(chosen->directory, &why) || set_choose(&search, &found, &why))
    add_note(all, "from here, a restore would stop: ", why.message, FAILURE_TEXT);
  else if (found.path)
    add_note(all, "from here, a restore would take ", found.path, SETTING_PATH);
  chosen_set_free(&found);
  set_search_free(&search);
}

static int make_review(review *all, const char *path, failure *why) {
  struct stat file;
  if (path && !*path) return FAIL(why, CAIRN_ERR_USAGE, "the name of the file is empty");
  if (path && !stat(path, &file) && S_ISREG(file.st_mode) && !file.st_size)
    return FAIL(why, CAIRN_ERR_SETTING, "%s is empty, so a job would take the defaults", path);
  TRY(settings_trace(&all->mapl.cairn, &MAPL_DIALECT, path, &all->said, why));
  TRY(mapl_check_destination(&all->mapl.cairn, why));
  TRY(check_storages(all, why));
  for (int key = 0; key < KEY_COUNT; key++) add_setting(all, key);
  TRY(add_mapl_keys(all, why));
  for (const char *line = all->mapl.cairn.notes, *end; (end = strchr(line, '\n')); line = end + 1)
    add_note(all, "", line, (int)(end - line));
  if (!mapl_names_files(&all->mapl.cairn)) look_at_directories(all);
  return CAIRN_OK;
}

static status run(const invocation *call) {
  review *all = NEW(review, 1);
  all->rows.alignment = "lll";
  all->keys = json_object();
  all->notes = json_array();
  failure why;
  int code = make_review(all, call->operand_count ? call->operands[0] : NULL, &why);
  if (!code) {
    table_finish(call, &all->rows);
    for (size_t n = 0; n < json_array_size(all->notes); n++)
      tell(call, "note: %s\n", json_string_value(json_array_get(all->notes, n)));
    report_finish(call, json_pack("{s:O, s:O}", "settings", all->keys, "notes", all->notes));
  }
  table_free(&all->rows);
  json_decref(all->keys);
  json_decref(all->notes);
  answers_free(&all->said);
  free(all);
  return code ? complain(&why) : SOUND;
}

const subcommand config_command = {
    .name = "config",
    .operands = "[FILE]",
    .most = 1,
    .summary = "check a YAML or rc file, and show where each setting comes from",
    .details = "It reads the file and the CAIRN_ variables just as a job would, so run it in the "
               "job's directory and environment.",
    .options = (const option[]){JSON_OPTION, {0}},
    .examples = (const example[]){{"cairn.yaml", "Check the file before queueing a job."},
                                  {"GCHP.rc --json", "Read MAPL's keys, and report as JSON."},
                                  {0}},
    .run = run,
};
