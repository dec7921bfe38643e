/* cairn diff: pairs up the states and fields of two files or sets. */
#include "tools/checking/diff_report.h"
#include "tools/frame/field_filter.h"
#include "tools/reading/numbers.h"
#include "tools/reading/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  diff_report report;
  target sides[2];
  tolerance allowed;
  field_filter chosen;
  int fields, differing;
} diff_job;

static void note_lone_fields(diff_job *all, const datafile files[2], int side) {
  for (int v = 0; v < files[side].variable_count; v++) {
    const char *name = files[side].variables[v].name;
    if (datafile_find(&files[!side], name) >= 0 || !field_filter_has(&all->chosen, name)) continue;
    diff_note(&all->report, side ? "only_in_b" : "only_in_a", name, "only in %s", files[side].path);
    all->fields++;
    all->differing++;
  }
}

static const attribute_list NO_ATTRIBUTES;

static const attribute_list *group_attributes(const datafile *file, const char *path) {
  for (int g = 0; g < file->group_count; g++)
    if (!strcmp(file->groups[g].path, path)) return &file->groups[g].attributes;
  return &NO_ATTRIBUTES;
}

static void note_groups(diff_job *all, const datafile files[2], const char *const paths[2]) {
  for (int side = 0; side < 2; side++)
    for (int g = 0; g < files[side].group_count; g++) {
      const char *path = files[side].groups[g].path;
      const attribute_list *lists[] = {group_attributes(files, path),
                                       group_attributes(files + 1, path)};
      if (!side || lists[0] == &NO_ATTRIBUTES)
        diff_note_attributes(&all->report, g ? path : NULL, lists, paths);
    }
}

static void note_all(diff_job *all, const datafile files[2], const comparison *pairs, int count) {
  const char *const paths[] = {files[0].path, files[1].path};
  bool attributes = option_given(all->report.call, "attributes");
  for (const comparison *pair = pairs; pair < pairs + count; pair++) {
    size_t before = json_array_size(all->report.entries);
    const attribute_list *lists[] = {&compared(pair, 0)->attributes,
                                     &compared(pair, 1)->attributes};
    if (!attributes && !all->allowed.given) diff_note_packing(&all->report, pair);
    diff_note_pair(&all->report, pair);
    if (attributes) diff_note_attributes(&all->report, compared(pair, 0)->name, lists, paths);
    all->fields++;
    all->differing += json_array_size(all->report.entries) > before;
  }
  for (int side = 0; side < 2; side++) note_lone_fields(all, files, side);
  if (attributes) note_groups(all, files, paths);
}

static int diff_files(diff_job *all, const datafile files[2], failure *why) {
  for (int side = 0; side < 2; side++)
    if (files[side].unread && !all->chosen.wanted.count)
      return FAIL(why, CAIRN_ERR_MISMATCH,
                  "%s: %s cannot be read; to compare the rest, give --select '*'", files[side].path,
                  files[side].unread);
  comparison *pairs = NEW(comparison, files->variable_count);
  int count = 0;
  for (int v = 0; v < files->variable_count; v++) {
    int other = datafile_find(&files[1], files->variables[v].name);
    if (other >= 0 && field_filter_has(&all->chosen, files->variables[v].name))
      pairs[count++] = (comparison){{files, files + 1}, {v, other}, all->allowed, {0}};
  }
  int code = compare_all(pairs, count, why);
  if (!code) note_all(all, files, pairs, count);
  free(pairs);
  return code;
}

static bool has_packed_field(const datafile *file) {
  for (int v = 0; v < file->variable_count; v++) {
    encoding how = encoding_of(&file->variables[v]);
    if (is_packed(&how)) return true;
  }
  return false;
}

/* Closes what is open first. */
static int open_both(const diff_job *all, const target_file *const pair[2], bool values_only,
                     datafile files[2], failure *why) {
  datafile_options options = {.layout = option_text(all->report.call, "layout"),
                              .values_only = values_only};
  for (int side = 0; side < 2; side++) {
    datafile_close(&files[side]);
    TRY(target_file_open_checked(&files[side], &all->sides[side], pair[side], options, why));
  }
  return CAIRN_OK;
}

static int diff_target_files(diff_job *all, const target_file *a, const target_file *b,
                             failure *why) {
  const target_file *const pair[] = {a, b};
  bool values_only = !option_given(all->report.call, "attributes");
  datafile files[2] = {0};
  int code = open_both(all, pair, values_only, files, why);
  /* Beside a packed field, the fill value of the other file's matters too. */
  if (!code && values_only && has_packed_field(&files[0]) != has_packed_field(&files[1]))
    code = open_both(all, pair, false, files, why);
  if (!code) code = diff_files(all, files, why);
  datafile_close(&files[0]);
  datafile_close(&files[1]);
  return code;
}

static const target_file *find_state(const target *set, const char *state) {
  for (int n = 0; n < set->count; n++)
    if (!strcmp(set->files[n].listed->state, state)) return &set->files[n];
  return NULL;
}

static void note_clocks(diff_job *all) {
  const cairn_clock *a = &all->sides[0].manifest.clock, *b = &all->sides[1].manifest.clock;
  if (clocks_equal(a, b)) return;
  diff_note(&all->report, "clock", NULL,
            "the clocks are step %" PRId64 "%s%s and step %" PRId64 "%s%s", a->step,
            a->month ? ", " : "", date_format(a, 'T').text, b->step, b->month ? ", " : "",
            date_format(b, 'T').text);
}

static int diff_sets(diff_job *all, failure *why) {
  if (option_given(all->report.call, "attributes")) note_clocks(all);
  for (int side = 0; side < 2; side++) {
    const target *set = &all->sides[side];
    for (const target_file *file = set->files; file < set->files + set->count; file++) {
      all->report.state = file->listed->state;
      const target_file *other = find_state(&all->sides[!side], file->listed->state);
      bool matters = !all->chosen.wanted.count && !file->listed->field_count;
      for (int f = 0; !other && f < file->listed->field_count; f++)
        matters |= field_filter_has(&all->chosen, file->listed->fields[f].name);
      if (!other && matters)
        diff_note(&all->report, side ? "only_in_b" : "only_in_a", NULL, "only in %s", set->set);
      if (other && !side) TRY(diff_target_files(all, file, other, why));
    }
  }
  return CAIRN_OK;
}

static int diff(diff_job *all, const invocation *call, failure *why) {
  all->allowed.given = option_given(call, "absolute") || option_given(call, "relative");
  TRY(option_real(call, "absolute", 0, &all->allowed.absolute, why));
  TRY(option_real(call, "relative", 0, &all->allowed.relative, why));
  for (int side = 0; side < 2; side++)
    TRY(target_find(&all->sides[side], call->operands[side], why));
  if (all->sides[0].whole && all->sides[1].whole) {
    TRY(diff_sets(all, why));
  } else {
    for (int side = 0; side < 2; side++) TRY(target_check_single(&all->sides[side], why));
    TRY(diff_target_files(all, all->sides[0].files, all->sides[1].files, why));
  }
  return field_filter_check(&all->chosen, call->operands[0], why);
}

static void conclude(const diff_job *all, const invocation *call, bool same) {
  if (same)
    tell(call, "%d of %d fields are %s\n", all->fields, all->fields,
         all->allowed.given ? "within the tolerance" : "identical");
  else
    tell(call, "%d of %d fields differ\n", all->differing, all->fields);
  report_finish(call,
                json_pack("{s:b, s:i, s:i, s:O}", "same", same, "fields", all->fields,
                          "differing_fields", all->differing, "differences", all->report.entries));
}

static status run(const invocation *call) {
  diff_job all = {.report = {call, NULL, json_array()}, .chosen = field_filter_make(call)};
  failure why;
  int code = diff(&all, call, &why);
  bool same = !json_array_size(all.report.entries);
  if (!code) conclude(&all, call, same);
  json_decref(all.report.entries);
  field_filter_free(&all.chosen);
  for (int side = 0; side < 2; side++) target_free(&all.sides[side]);
  return code ? complain(&why) : same ? SOUND : DIFFERENT;
}

const subcommand diff_command = {
    .name = "diff",
    .operands = "A B",
    .least = 2,
    .most = 2,
    .summary = "compare two files or sets, in any formats",
    .details = "For each field that differs it gives how many values do, the largest difference, "
               "and where that is, counting from 0. Values must agree in every bit. With a "
               "tolerance, they agree if |a - b| <= absolute + relative * max(|a|, |b|).",
    .options =
        (const option[]){{"absolute", "X", "allow this much difference", NULL},
                         {"relative", "X", "allow this fraction of the larger value", NULL},
                         {"attributes", NULL, "compare attributes and sets' clocks too", NULL},
                         SELECT_OPTION,
                         DROP_OPTION,
                         LAYOUT_OPTION,
                         JSON_OPTION,
                         {0}},
    .examples = (const example[]){{"a/latest b/latest", "Check that two runs agree bit for bit."},
                                  {"old.nc4 new.nc4 --relative 1e-12 --select 'SPC_*'",
                                   "Allow for rounding, in the species alone."},
                                  {0}},
    .run = run,
};
