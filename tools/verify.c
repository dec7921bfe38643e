/* cairn verify: names each damaged file and field. */
#include "common/name_list.h"
#include "store/sets/set_choice.h"
#include "tools/checking/file_sums.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
  const invocation *call;
  json_t *files;
  status worst;
} findings;

static json_t *add_file(findings *all, const char *path, status outcome, const char *problem) {
  static const char *const words[] = {[SOUND] = "ok", [DAMAGED] = "damaged", [TROUBLE] = "error"};
  json_t *entry = json_pack("{s:o, s:s, s:o, s:[]}", "path", report_text(path), "status",
                            words[outcome], "problem", report_text(problem), "damaged_fields");
  json_array_append_new(all->files, entry);
  all->worst = worse(all->worst, outcome);
  return entry;
}

static void add_failure(findings *all, const char *path, const failure *why) {
  add_file(all, path, complain(why), why->message);
}

/* A set that does not match its manifest is damaged, which is part of the report. */
static void add_damage(findings *all, const char *path, const char *problem) {
  tell(all->call, "%s\n", problem);
  add_file(all, path, DAMAGED, problem);
}

/* The file is as the model wrote it, so this is no damage. */
static json_t *tell_nonfinite(const invocation *call, const file_sums *sums) {
  json_t *fields = json_array();
  for (int n = 0; sums->listed && n < sums->listed->field_count; n++) {
    const listed_field *listed = &sums->listed->fields[n];
    if (!listed->health.nonfinite_since) continue;
    tell(call,
         "%s: field \"%s\" has gone to NaN or infinity in %" PRId64 " values, since set %" PRId64
         "\n",
         sums->file.path, listed->name, listed->health.nonfinite, listed->health.nonfinite_since);
    json_array_append_new(fields, report_text(listed->name));
  }
  return fields;
}

/* This is no damage either, but a model that reads the file will be refused. */
static json_t *tell_unwritten(const invocation *call, const datafile *file) {
  json_t *fields = json_array();
  name_list names = {0};
  for (const datafile_variable *values = file->variables;
       values < file->variables + file->variable_count; values++) {
    if (!values->unwritten) continue;
    name_list_add(&names, values->name);
    json_array_append_new(fields, report_text(values->name));
  }
  if (names.count)
    tell(call, "%s: values of the %s were never written, so a model can read them only as holes\n",
         file->path, name_list_format(&names, "field").text);
  return fields;
}

static void judge(findings *all, const file_sums *sums) {
  const datafile *file = &sums->file;
  int checked = sums->listed ? sums->listed->field_count : 0;
  for (int v = 0; !sums->listed && v < file->variable_count; v++)
    checked += file->variables[v].has_crc;
  json_t *damaged = file_sums_compare(all->call, sums, "fails its checksum");
  if (file->unread) tell(all->call, "%s: %s is not checked\n", file->path, file->unread);
  bool sound = !json_array_size(damaged);
  if (sound && (checked || !file->variable_count))
    tell(all->call, "%s: ok, %d of %d fields have checksums\n", file->path, checked,
         file->variable_count);
  else if (sound)
    tell(all->call, "%s: readable, but it has no checksums%s\n", file->path,
         file->format->relabel ? "; `cairn seal` adds them" : "");
  json_object_update_new(add_file(all, file->path, sound ? SOUND : DAMAGED, NULL),
                         json_pack("{s:o, s:o, s:o, s:i, s:i}", "damaged_fields", damaged,
                                   "unwritten_fields", tell_unwritten(all->call, file),
                                   "nonfinite_fields", tell_nonfinite(all->call, sums), "fields",
                                   file->variable_count, "checksums", checked));
}

static void verify_target_file(findings *all, const target *found, const target_file *file) {
  file_sums sums = {0};
  failure why;
  bool matches = true;
  for (int n = 0; n < file->piece_count; n++) {
    if (!set_check_file(found->set, &file->listed[n], &why)) continue;
    if (is_system_fault(why.code))
      add_failure(all, file->path, &why);
    else
      add_damage(all, file->path, why.message);
    matches = false;
  }
  if (!matches) return;
  if (file_sums_read(&sums, file, option_text(all->call, "layout"), &why))
    add_failure(all, file->path, &why);
  else
    judge(all, &sums);
  file_sums_free(&sums);
}

static void verify_target(findings *all, const char *path) {
  target found;
  failure why;
  if (target_find(&found, path, &why))
    add_failure(all, path, &why);
  else
    for (int n = 0; n < found.count; n++) verify_target_file(all, &found, &found.files[n]);
  target_free(&found);
}

static void verify_entry(findings *all, const char *set) {
  char *problem = text_format("%s: " MANIFEST_NAME " is missing", set);
  if (path_is_set(set))
    verify_target(all, set);
  else
    add_damage(all, set, problem);
  free(problem);
}

static void verify_directory(findings *all, const char *path) {
  set_list sets;
  failure why;
  int code = sets_list(&sets, path, &why), count = sets.count;
  for (int n = sets.count - 1; !code && n >= 0; n--) verify_entry(all, sets.entries[n].path);
  for (int n = 0; !code && n < sets.other_count; n++) {
    if (!set_is_stray(&sets, n)) continue;
    verify_entry(all, sets.others[n]);
    count++;
  }
  if (!code && !count)
    code = FAIL(&why, CAIRN_ERR_USAGE, "%s holds no " MANIFEST_NAME " and no set; check the path",
                path);
  if (code) add_failure(all, path, &why);
  sets_free(&sets);
}

static status run(const invocation *call) {
  findings all = {call, json_array(), SOUND};
  for (int n = 0; n < call->operand_count; n++) {
    char *path = path_trimmed(call->operands[n]);
    (path_is_plain_directory(path) ? verify_directory : verify_target)(&all, path);
    free(path);
  }
  report_finish(call, json_pack("{s:b, s:o}", "ok", all.worst == SOUND, "files", all.files));
  return all.worst;
}

const subcommand verify_command = {
    .name = "verify",
    .operands = "PATH...",
    .least = 1,
    .most = MANY,
    .summary = "check a file, a set or a directory of sets",
    .details = "It reads every value, and names each field that fails its checksum. A file with no "
               "checksums is only shown to be readable.",
    .options = (const option[]){LAYOUT_OPTION, JSON_OPTION, {0}},
    .examples = (const example[]){{"checkpoints", "Check every set."},
                                  {"Restarts/*.nc4", "Check some files."},
                                  {0}},
    .run = run,
};
