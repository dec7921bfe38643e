/* cairn ls: the sets of a directory, and the one that a restore would take. */
#include "common/name_list.h"
#include "store/sets/last_good.h"
#include "store/sets/set_choice.h"
#include "store/sets/set_removal.h"
#include "tools/frame/report.h"
#include "tools/frame/table.h"
#include "tools/reading/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *condition_of(int code) {
  if (code == CAIRN_ERR_CHECKSUM) return "changed";
  return !code ? "whole" : code == CAIRN_ERR_DAMAGED ? "damaged" : "unreadable";
}

static json_t *states_of(const manifest *listing, int64_t *bytes) {
  json_t *states = json_array();
  for (int n = 0; n < listing->file_count; n++) {
    *bytes += listing->files[n].size;
    if (manifest_starts_state(listing, n))
      json_array_append_new(states, report_text(listing->files[n].state));
  }
  return states;
}

typedef struct {
  const char *path;
  manifest listing;
  int code;
  char *problem;
  bool renamed;
  char *kept; /* why `keep` would not prune it, if it is whole; or NULL */
} set_row;

static void examine(set_row *row, const char *path, bool *waited) {
  failure why;
  *row = (set_row){.path = path};
  row->code = set_check(path, &row->listing, waited, &why);
  row->renamed = *row->listing.run.text && !set_bears_name(basename(path), &row->listing);
  if (row->code)
    row->problem = text_copy(why.message);
  else if (row->renamed)
    row->kept = text_copy("it has been renamed, so a restore takes it only as start_from");
  else if (set_check_removable(path, &row->listing, &why) == CAIRN_ERR_CONFLICT)
    row->kept = text_copy(why.message);
}

/* Of the run of the newest whole set. The rows are newest first. */
static void find_last_good(set_row *rows, int count) {
  run_member *members = NEW(run_member, count);
  int *row_of = NEW(int, count), used = 0;
  for (int n = 0; n < count; n++) {
    const manifest *listing = &rows[n].listing;
    if (rows[n].code || rows[n].renamed ||
        (used && strcmp(listing->run.text, members->manifest->run.text) != 0))
      continue;
    row_of[used] = n;
    members[used++] = (run_member){listing, !listing->permanent && !rows[n].kept, NULL};
  }
  last_good_find(members, used);
  for (int m = 0; m < used; m++)
    if (members[m].reason) rows[row_of[m]].kept = members[m].reason;
  free(row_of);
  free(members);
}

/* As state/field. */
static json_t *nonfinite_of(const manifest *listing, name_list *shown) {
  json_t *fields = json_array();
  for (const listed_file *file = listing->files; file < listing->files + listing->file_count;
       file++)
    for (int f = 0; f < file->field_count; f++) {
      if (!file->fields[f].health.nonfinite_since) continue;
      char *name = path_join(file->state, file->fields[f].name);
      json_array_append_new(fields, report_text(name));
      name_list_add(shown, name);
      free(name);
    }
  return fields;
}

static void describe_set(const set_row *row, bool taken, table *rows, json_t *sets) {
  const manifest *listing = &row->listing;
  int64_t bytes = 0;
  name_list bad = {0};
  json_t *states = states_of(listing, &bytes), *nonfinite = nonfinite_of(listing, &bad);
  bool listed = *listing->run.text;
  table_add(rows, "%s %s", taken ? "*" : " ", basename(row->path));
  table_add(rows, listed ? "%" PRId64 : "?", listing->clock.step);
  table_add(rows, "%s", date_format(&listing->clock, 'T').text);
  table_add(rows, listed ? "%zu" : "?", json_array_size(states));
  table_add(rows, "%s", listed ? size_format(bytes).text : "?");
  table_add(rows, "%s%s%s%s%s%s%s%s", condition_of(row->code),
            listing->permanent ? ", permanent" : "", row->code ? ": " : "",
            row->code ? row->problem : "", bad.count ? "; NaN or infinity in the " : "",
            bad.count ? name_list_format(&bad, "field").text : "", row->kept ? "; kept: " : "",
            row->kept ? row->kept : "");
  json_array_append_new(
      sets,
      json_pack("{s:o, s:s, s:o, s:o, s:I, s:o, s:b, s:o, s:b, s:o, s:o}", "path",
                report_text(row->path), "condition", condition_of(row->code), "problem",
                report_text(row->problem), "clock", report_clock(listed ? &listing->clock : NULL),
                "bytes", (json_int_t)bytes, "states", states, "permanent", listing->permanent,
                "run", report_text(listed ? listing->run.text : NULL), "renamed", row->renamed,
                "kept", report_text(row->kept), "nonfinite_fields", nonfinite));
}

/* Newest first, and then those under the user's own names. */
static int examine_all(const set_list *sets, bool *waited, set_row *rows) {
  int count = 0;
  for (int n = 0; n < sets->count; n++) examine(&rows[count++], sets->entries[n].path, waited);
  for (int n = 0; n < sets->other_count; n++)
    if (set_is_stray(sets, n)) examine(&rows[count++], sets->others[n], waited);
  find_last_good(rows, count);
  return count;
}

/* taken is NULL if a restore would stop with `refusal`. */
static status report_sets(const invocation *call, const set_row *sets, int count, const char *taken,
                          const failure *refusal) {
  static const char *const headings[] = {"  SET",  "STEP", "MODEL TIME",
                                         "STATES", "SIZE", "CONDITION"};
  table rows = {.alignment = "lrlrrl"};
  for (int n = 0; count && n < LENGTH(headings); n++) table_add(&rows, "%s", headings[n]);
  json_t *list = json_array();
  status worst = taken ? SOUND : DAMAGED;
  for (int n = count - 1; n >= 0; n--) {
    describe_set(&sets[n], taken && !strcmp(sets[n].path, taken), &rows, list);
    if (sets[n].code) worst = worse(worst, is_system_fault(sets[n].code) ? TROUBLE : DAMAGED);
  }
  table_finish(call, &rows);
  tell(call, "A restore would %s %s\n", taken ? "take" : "stop:", taken ? taken : refusal->message);
  report_finish(call, json_pack("{s:o, s:o, s:o}", "sets", list, "restore", report_text(taken),
                                "refusal", report_text(taken ? NULL : refusal->message)));
  return worst;
}

static int list_sets(set_list *sets, const char *directory, bool may_be_absent, failure *why) {
  if (!may_be_absent && !path_exists(directory)) return FAIL_ERRNO(why, "%s", directory);
  if (path_is_set(directory))
    return FAIL(why, CAIRN_ERR_USAGE,
                "%s is a set; give the directory that holds it, or use `cairn inspect`", directory);
  return sets_list(sets, directory, why);
}

static status run(const invocation *call) {
  const char *start_from = option_text(call, "start-from");
  char *directory = path_trimmed(call->operands[0]);
  set_list sets = {0};
  chosen_set chosen = {0};
  failure why;
  int code = list_sets(&sets, directory, start_from != NULL, &why);
  set_search search = {.directory = directory, .start_from = start_from ? start_from : ""};
  set_row *rows = NEW(set_row, sets.count + sets.other_count);
  int count = code ? 0 : examine_all(&sets, &search.waited, rows);
  if (!code) code = set_choose(&search, &chosen, &why);
  if (!code && !chosen.path)
    code =
        FAIL(&why, CAIRN_ERR_USAGE, "%s holds no set, so a restore would start afresh", directory);
  if (code) advise_on_checksum(chosen.path, &why);
  status outcome = code && !count ? complain(&why)
                                  : report_sets(call, rows, count, code ? NULL : chosen.path, &why);
  for (set_row *row = rows; row < rows + count; row++) {
    manifest_free(&row->listing);
    free(row->problem);
    free(row->kept);
  }
  free(rows);
  set_search_free(&search);
  chosen_set_free(&chosen);
  sets_free(&sets);
  free(directory);
  return outcome;
}

const subcommand ls_command = {
    .name = "ls",
    .operands = "DIRECTORY",
    .least = 1,
    .most = 1,
    .summary = "list the sets, and say which a restore would take",
    .details = "It checks each set's manifest, sizes and headers, as a restore does when it "
               "chooses. It does not read the values; verify does.",
    .options = (const option[]){{"start-from", "PATH", "the job's start_from setting", NULL},
                                JSON_OPTION,
                                {0}},
    .examples = (const example[]){{"checkpoints", "List the sets, oldest first."},
                                  {"branch --start-from checkpoints",
                                   "See where a job with a new directory would begin."},
                                  {0}},
    .run = run,
};
