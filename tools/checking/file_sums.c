#include "tools/checking/file_sums.h"

#include "tools/reading/parallel.h"

#include <stdlib.h>

/* Damage to one field must not hide damage to the next. */
static int sum_box(const box_task *work, failure *why) {
  const queued_variable *item = work->item;
  field_sum *sum = item->context;
  uint32_t share = 0;
  const char *values;
  int code = datafile_read(item->file, item->variable, &work->box, work->spaces, &values,
                           item->file->variables[item->variable].summable ? &share : NULL, why);
  if (code && code != CAIRN_ERR_DAMAGED) return code;
  cairn_type type = item->file->variables[item->variable].type.type;
  int64_t nonfinite =
      !code && sum->had_nonfinite ? count_nonfinite(&work->box, work->box.count, type, values) : 0;
  pthread_mutex_lock(work->lock);
  sum->crc ^= share;
  sum->nonfinite += nonfinite;
  if (code && !sum->unreadable) sum->unreadable = text_copy(why->message);
  pthread_mutex_unlock(work->lock);
  return CAIRN_OK;
}

int file_sums_read(file_sums *out, const target_file *file, const char *layout, failure *why) {
  *out = (file_sums){.listed = file->listed};
  TRY(target_file_open(&out->file, file, (datafile_options){.layout = layout, .values_only = true},
                       why));
  int count = out->file.variable_count;
  out->sums = NEW(field_sum, count);
  for (int n = 0; file->listed && n < file->listed->field_count; n++) {
    int v = datafile_find(&out->file, file->listed->fields[n].name);
    if (v >= 0) out->sums[v].had_nonfinite = file->listed->fields[n].health.nonfinite_since;
  }
  queued_variable *items = NEW(queued_variable, count);
  for (int v = 0; v < count; v++) items[v] = (queued_variable){&out->file, v, &out->sums[v]};
  int code = read_in_parallel(items, count, NULL, sum_box, NULL, why);
  free(items);
  return code;
}

void file_sums_free(file_sums *sums) {
  for (int v = 0; sums->sums && v < sums->file.variable_count; v++) free(sums->sums[v].unreadable);
  free(sums->sums);
  datafile_close(&sums->file);
  *sums = (file_sums){0};
}

static void announce(const invocation *call, const file_sums *sums, const char *name,
                     const char *words, json_t *found) {
  tell(call, "%s: field \"%s\" %s\n", sums->file.path, name, words);
  json_array_append_new(found, report_text(name));
}

json_t *file_sums_compare(const invocation *call, const file_sums *sums, const char *words) {
  const datafile *file = &sums->file;
  json_t *found = json_array();
  for (int v = 0; v < file->variable_count; v++) {
    if (sums->sums[v].unreadable) {
      tell(call, "%s\n", sums->sums[v].unreadable);
      json_array_append_new(found, report_text(file->variables[v].name));
    } else if (!sums->listed && variable_differs(&file->variables[v], sums->sums[v].crc)) {
      announce(call, sums, file->variables[v].name, words, found);
    }
  }
  for (int n = 0; sums->listed && n < sums->listed->field_count; n++) {
    const listed_field *listed = &sums->listed->fields[n];
    int v = datafile_find(file, listed->name);
    if (v < 0 || (!sums->sums[v].unreadable && sums->sums[v].crc != listed->crc))
      announce(call, sums, listed->name, v < 0 ? "is gone" : words, found);
  }
  return found;
}
