#include "tools/writing/input.h"

#include "common/values.h"
#include "store/group.h"
#include "tools/reading/layout.h"
#include "tools/reading/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A join reads thousands of small fields here, each in less time than new buffers would take. */
static workspace main_space;

int input_open(input *out, const target *found, const target_file *file, datafile_options options,
               failure *why) {
  *out = (input){.set = found->set, .unnoticed = NEW(failure, 1)};
  TRY(group_settle(file->path, why));
  int code = target_file_check(found, file, why);
  if (code) advise_on_checksum(found->set, why);
  TRY(code);
  options.listed = file->listed;
  options.load_layout = layout_load;
  TRY(datafile_open(&out->file, file->path, options, why));
  out->sums = NEW(running_sum, out->file.variable_count);
  if (!out->file.unread) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: %s has no counterpart in netCDF, and would be lost; remove it from a copy",
              file->path, out->file.unread);
}

void input_close(input *from) {
  datafile_close(&from->file);
  free(from->sums);
  free(from->unnoticed);
  from->sums = NULL;
  from->unnoticed = NULL;
}

int input_sum(const input *from, int variable, uint32_t *crc, failure *why) {
  const datafile_variable *read = &from->file.variables[variable];
  int code = CAIRN_OK;
  *crc = 0;
  for (int64_t n = 0; !code && n < datafile_box_count(read); n++) {
    box part = datafile_box(read, n);
    const char *values;
    code = datafile_read(&from->file, variable, &part, &main_space, &values, NULL, why);
    if (!code)
      *crc ^= checksum_share(read->shape, &part, part.count, type_size(read->type.type), values);
  }
  return code;
}

int input_verify(const input *from, failure *why) {
  if (from->unnoticed->code) return (*why = *from->unnoticed).code;
  for (int v = 0; v < from->file.variable_count; v++) {
    const datafile_variable *read = &from->file.variables[v];
    const running_sum *sum = &from->sums[v];
    uint32_t crc = sum->crc;
    if (!read->has_crc || !sum->count) continue;
    /* What several outputs have read, or have shared among them, may not add up to one whole. */
    if (sum->count != shape_volume(read->rank, read->shape) || variable_differs(read, crc))
      TRY(input_sum(from, v, &crc, why));
    if (!variable_differs(read, crc)) continue;
    failure_set(why, CAIRN_ERR_CHECKSUM, "%s: the values of the field \"%s\" fail their checksum",
                from->file.path, read->name);
    advise_on_checksum(from->set, why);
    return CAIRN_ERR_CHECKSUM;
  }
  return datafile_check_unchanged(&from->file, why);
}

bool input_counts(const input *from, int variable, double first, double step) {
  const datafile_variable *read = &from->file.variables[variable];
  encoding how = encoding_of(read);
  bool counts = is_numeric(&read->type) && !is_packed(&how) && read->rank == 1;
  for (int64_t n = 0; counts && n < datafile_box_count(read); n++) {
    box part = datafile_box(read, n);
    const char *values;
    failure why;
    why.code = datafile_read(&from->file, variable, &part, &main_space, &values, NULL, &why);
    failure_keep_first(from->unnoticed, &why);
    counts = !why.code;
    for (int64_t i = 0; counts && i < part.count[0]; i++) {
      double value = 0;
      memcpy(&value, values + i * read->type.size, read->type.size);
      values_convert((char *)&value, 1, read->type.type, CAIRN_F64);
      counts = fabs(value - first - step * (double)(part.start[0] + i)) < 1e-9;
    }
  }
  /* Such a variable is often made anew, which must not hide that it has been changed. */
  if (counts) from->sums[variable].count += read->shape[0];
  return counts;
}

int lone_open(lone_input *out, const char *path, datafile_options options, failure *why) {
  *out = (lone_input){0};
  TRY(target_find(&out->target, path, why));
  TRY(target_check_single(&out->target, why));
  return input_open(&out->input, &out->target, out->target.files, options, why);
}

void lone_close(lone_input *from) {
  input_close(&from->input);
  target_free(&from->target);
}
