/* cairn ls: the sets of a directory, and the one that a restore would take. */
#include "tools/frame/report.h"
#include "tools/frame/table.h"
#include "tools/reading/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *condition_of(int code) {
  if (code == CAIRN_ERR_CHECKSUM) return "changed";
  return !code ? "whole" : is_damage(code) ? "damaged" : "unreadable";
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

static status describe_set(const char *path, bool taken, table *rows, json_t *sets) {
  manifest listing;
  failure why;
  int code = set_check(path, &listing, &why);
  int64_t bytes = 0;
  json_t *states = states_of(&listing, &bytes);
  bool listed = *listing.run.text;
  table_add(rows, "%s %s", taken ? "*" : " ", basename(path));
  table_add(rows, listed ? "%" PRId64 : "?", listing.clock.step);
  table_add(rows, "%s", date_format(&listing.clock, 'T').text);
  table_add(rows, listed ? "%zu" : "?", json_array_size(states));
  table_add(rows, "%s", listed ? size_format(bytes).text : "?");
  table_add(rows, "%s%s%s%s", condition_of(code), listing.permanent ? ", permanent" : "",
            code ? ": " : "", code ? why.message : "");
  json_array_append_new(sets, json_pack("{s:o, s:s, s:o, s:o, s:I, s:o, s:b, s:o}", "path",
                                        report_text(path), "condition", condition_of(code),
                                        "problem", report_text(code ? why.message : NULL), "clock",
                                        report_clock(listed ? &listing.clock : NULL), "bytes",
                                        (json_int_t)bytes, "states", states, "permanent",
                                        listing.permanent, "run",
                                        report_text(listed ? listing.run.text : NULL)));
  manifest_free(&listing);
  return code ? DAMAGED : SOUND;
}

/* taken is NULL if a restore would stop with `refusal`. */
static status report_sets(const invocation *call, const set_list *sets, const char *taken,
                          const failure *refusal) {
  static const char *const headings[] = {"  SET",  "STEP", "MODEL TIME",
                                         "STATES", "SIZE", "CONDITION"};
  table rows = {.alignment = "lrlrrl"};
  for (int n = 0; sets->count && n < LENGTH(headings); n++) table_add(&rows, "%s", headings[n]);
  json_t *list = json_array();
  status worst = taken ? SOUND : DAMAGED;
  for (int n = sets->count - 1; n >= 0; n--) {
    const char *path = sets->entries[n].path;
    worst = worse(worst, describe_set(path, taken && !strcmp(path, taken), &rows, list));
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
  if (!code) code = set_choose(&chosen, directory, start_from ? start_from : "", 0, false, &why);
  if (!code && !chosen.path)
    code =
        FAIL(&why, CAIRN_ERR_USAGE, "%s holds no set, so a restore would start afresh", directory);
  if (code) advise_on_checksum(chosen.path, &why);
  status outcome = code && !sets.count ? complain(&why)
                                       : report_sets(call, &sets, code ? NULL : chosen.path, &why);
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
