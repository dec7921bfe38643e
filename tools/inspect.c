/* cairn inspect: what a file or a set holds. */
#include "tools/frame/field_filter.h"
#include "tools/reading/describe.h"
#include "tools/reading/inspect_report.h"
#include "tools/reading/target.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
  const invocation *call;
  field_filter chosen;
  json_t *files;
} inspection;

static int inspect_file(inspection *all, const target *found, const target_file *one,
                        const datafile *file, failure *why) {
  bool *chosen = NEW(bool, file->variable_count);
  for (int v = 0; v < file->variable_count; v++)
    chosen[v] = field_filter_has(&all->chosen, file->variables[v].name);
  summary *figures = NULL;
  bool is_last = one == &found->files[found->count - 1];
  int code = is_last ? field_filter_check(&all->chosen, all->call->operands[0], why) : CAIRN_OK;
  phrase time;
  if (!code) code = describe_time(file, &time, why);
  if (!code && option_given(all->call, "stats")) code = summarize(file, chosen, &figures, why);
  if (!code) {
    const cairn_clock *clock = &found->manifest.clock;
    if (found->set && one == found->files)
      tell(all->call, "%s: a set at step %" PRId64 "%s%s\n", found->set, clock->step,
           clock->month ? ", " : "", date_format(clock, 'T').text);
    if (found->set) tell(all->call, "\n");
    json_t *entry = tell_file(all->call, file, one->listed, time.text);
    json_object_set_new(entry, "state", report_text(one->listed ? one->listed->state : NULL));
    json_object_set_new(entry, "fields",
                        tell_fields(all->call, file, one->listed, chosen, figures));
    json_array_append_new(all->files, entry);
  }
  free(figures);
  free(chosen);
  return code;
}

static status run(const invocation *call) {
  inspection all = {call, field_filter_make(call), json_array()};
  target found;
  failure why;
  int code = target_find(&found, call->operands[0], &why);
  for (const target_file *one = found.files; !code && one < found.files + found.count; one++) {
    datafile file;
    code = target_file_open_checked(
        &file, &found, one, (datafile_options){.layout = option_text(call, "layout")}, &why);
    if (!code) code = inspect_file(&all, &found, one, &file, &why);
    datafile_close(&file);
  }
  if (!code)
    report_finish(call, json_pack("{s:o, s:O}", "clock",
                                  report_clock(found.set ? &found.manifest.clock : NULL), "files",
                                  all.files));
  json_decref(all.files);
  field_filter_free(&all.chosen);
  target_free(&found);
  return code ? complain(&why) : SOUND;
}

const subcommand inspect_command = {
    .name = "inspect",
    .operands = "PATH",
    .least = 1,
    .most = 1,
    .summary = "show what a file or a set holds",
    .details = "It gives the grid, the time, and each field's type, size and compression, from the "
               "header alone. With --stats it reads the values. A range and a mean leave out NaNs, "
               "and values equal to _FillValue or missing_value, which are counted.",
    .options = (const option[]){{"stats", NULL, "give each field's range, mean and NaNs", NULL},
                                SELECT_OPTION,
                                DROP_OPTION,
                                LAYOUT_OPTION,
                                JSON_OPTION,
                                {0}},
    .examples =
        (const example[]){{"checkpoints/latest", "Describe each file of the newest set."},
                          {"restart.nc4 --stats --select 'SPC_*'", "Look for NaNs in the species."},
                          {0}},
    .run = run,
};
