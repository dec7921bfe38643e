/* cairn seal: makes the checksums agree with the values. Each file is replaced whole, by way of a
 * copy, so that an interrupted seal harms nothing and can be run again. */
#include "store/files/writer.h"
#include "tools/checking/file_sums.h"
#include "tools/frame/output.h"
#include "tools/frame/progress.h"

#include <stdlib.h>

typedef int file_maker(const void *context, const char *temporary, failure *why);

static int make_labelled(const void *context, const char *temporary, failure *why) {
  const file_sums *sums = context;
  uint32_t *crcs = NEW(uint32_t, sums->file.variable_count);
  for (int v = 0; v < sums->file.variable_count; v++) crcs[v] = sums->sums[v].crc;
  progress_begin(temporary, sums->file.size);
  int code = datafile_write_relabelled(&sums->file, crcs, temporary, progress_add, why);
  progress_end();
  free(crcs);
  return code;
}

static int make_manifest(const void *listing, const char *temporary, failure *why) {
  return manifest_store(listing, temporary, why);
}

/* Through a link, it is the file that is replaced. */
static int replace(const char *path, file_maker *write, const void *context, failure *why) {
  char *real = realpath(path, NULL);
  if (!real) return FAIL_ERRNO(why, "%s", path);
  output out = {.force = true};
  const char *temporary;
  int code = output_add(&out, real, &temporary, why);
  if (!code) code = in_file(path, write(context, temporary, why), why);
  free(real);
  return output_finish(&out, code, why);
}

static int seal_values(const invocation *call, const file_sums *sums, json_t *files, failure *why) {
  const datafile *file = &sums->file;
  bool takes_labels = !file->piece_count && file->format->relabel;
  if (!takes_labels && !sums->listed)
    return FAIL(why, CAIRN_ERR_USAGE, "%s: split output can be sealed only within a set",
                file->path);
  int labels = 0, summable = 0;
  for (int v = 0; v < file->variable_count; v++) {
    if (sums->sums[v].unreadable)
      return FAIL(why, CAIRN_ERR_DAMAGED, "%s", sums->sums[v].unreadable);
    labels += variable_needs_label(&file->variables[v], sums->sums[v].crc);
    summable += file->variables[v].summable;
  }
  if (labels && takes_labels) TRY(replace(file->path, make_labelled, sums, why));
  json_t *changed = file_sums_compare(call, sums, "has changed");
  tell(call, "%s: sealed, with %zu of %d fields changed\n", file->path, json_array_size(changed),
       summable);
  json_array_append_new(files, json_pack("{s:o, s:i, s:o}", "path", report_text(file->path),
                                         "checksums", summable, "changed_fields", changed));
  return CAIRN_OK;
}

/* Another tool may have put metadata anywhere in the file, so all of it counts as that. */
static int relist_piece(const char *set, listed_file *file, bool *edited, failure *why) {
  int code = set_check_file(set, file, why);
  if (!code || is_system_fault(code)) return code;
  char *path = path_join(set, file->name);
  file->data_start = file->data_end = 0;
  code = listed_file_measure(file, path, why);
  *edited = true;
  free(path);
  return code;
}

/* An edit repairs a field that had gone bad only if it leaves no NaN or infinity. */
static void relist_fields(listed_file *file, const file_sums *sums, bool *edited) {
  field_health *health = NEW(field_health, sums->file.variable_count);
  for (int v = 0; v < sums->file.variable_count; v++) health[v].nonfinite = NOT_COUNTED;
  for (const listed_field *old = file->fields; old < file->fields + file->field_count; old++) {
    int v = datafile_find(&sums->file, old->name);
    bool same = v >= 0 && sums->sums[v].crc == old->crc;
    *edited |= !same;
    if (v < 0) continue;
    health[v].unread_since = old->health.unread_since;
    if (!same && !sums->sums[v].nonfinite) continue;
    health[v] = old->health;
    if (!same) health[v].nonfinite = sums->sums[v].nonfinite;
  }
  listed_file_clear_fields(file);
  for (int v = 0; v < sums->file.variable_count; v++)
    if (sums->file.variables[v].summable)
      listed_file_add_field(file, sums->file.variables[v].name, sums->sums[v].crc)->health =
          health[v];
  free(health);
}

static int relist(target *found, const target_file *file, const file_sums *sums, failure *why) {
  for (int n = 0; n < file->piece_count; n++)
    TRY(relist_piece(found->set, &file->listed[n], &found->manifest.edited, why));
  relist_fields(file->listed, sums, &found->manifest.edited);
  return CAIRN_OK;
}

/* Opening it would ask for a layout, which would not help. */
static int refuse_lone_binary(const char *path, failure *why) {
  if (!path_takes_layout(path)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s: a binary file has no place for checksums; seal its set, or convert it", path);
}

static int seal_target(const invocation *call, target *found, json_t *files, failure *why) {
  for (const target_file *file = found->files; file < found->files + found->count; file++) {
    if (!found->set) TRY(refuse_lone_binary(file->path, why));
    file_sums sums;
    int code = file_sums_read(&sums, file, NULL, why);
    if (!code) code = seal_values(call, &sums, files, why);
    if (!code && found->set) code = relist(found, file, &sums, why);
    file_sums_free(&sums);
    TRY(code);
  }
  if (!found->set) return CAIRN_OK;
  char *path = path_join(found->set, MANIFEST_NAME);
  int code = replace(path, make_manifest, &found->manifest, why);
  free(path);
  return code;
}

static status run(const invocation *call) {
  json_t *files = json_array();
  status worst = SOUND;
  for (int n = 0; n < call->operand_count; n++) {
    target found;
    failure why;
    if (target_find(&found, call->operands[n], &why) || seal_target(call, &found, files, &why))
      worst = worse(worst, complain(&why));
    target_free(&found);
  }
  report_finish(call, json_pack("{s:b, s:o}", "ok", worst == SOUND, "files", files));
  return worst;
}

const subcommand seal_command = {
    .name = "seal",
    .operands = "PATH...",
    .least = 1,
    .most = MANY,
    .summary = "accept the edits to a file or a set, or give a file checksums",
    .details = "It lists the fields that have changed, and renews their checksums. It cannot tell "
               "an edit from damage, so read the list. It needs room for a copy of one file.",
    .options = (const option[]){JSON_OPTION, {0}},
    .examples = (const example[]){{"checkpoints/latest", "Accept the edits to the newest set."},
                                  {"fv_core.res.tile1.nc", "Give another model's file checksums."},
                                  {0}},
    .run = run,
};
