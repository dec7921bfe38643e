/* cairn seal: makes the checksums agree with the values. Each file is replaced whole, by way of a
 * copy, so that an interrupted seal harms nothing and can be run again. */
#include "server/store/named.h"
#include "tools/tally.h"

#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

static bool needs_label(const tally *sums, int f) {
  const stored_field *stored = &sums->source.fields[f];
  return !stored->has_crc || stored_field_differs(stored, sums->crcs[f]);
}

static int put_labels(const char *path, const tally *sums, failure *why) {
  int file, result = nc_open(path, NC_WRITE, &file);
  if (result) return FAIL(why, CAIRN_ERR_IO, "cannot change it: %s", nc_strerror(result));
  result = nc_redef(file);
  for (int f = 0, id; !result && f < sums->schema.field_count; f++) {
    const field *values = &sums->schema.fields[f];
    checksum_label label =
        checksum_format(sums->crcs[f], values->type, values->rank, values->shape);
    result = nc_inq_varid(file, values->name, &id);
    if (!result && needs_label(sums, f))
      result = nc_put_att_text(file, id, CHECKSUM_ATTRIBUTE, strlen(label.text), label.text);
  }
  int closed = nc_close(file);
  if (!result && !closed) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_IO, "cannot change it: %s", nc_strerror(result ? result : closed));
}

static int copy_file(const disk_file *from, const disk_file *to, failure *why) {
  struct stat original;
  if (fstat(from->buffered, &original) || fchmod(to->buffered, original.st_mode | S_IWUSR))
    return FAIL_ERRNO(why, "cannot copy its permissions");
  for (off_t at = 0; at < from->size;)
    if (sendfile(to->buffered, from->buffered, &at, from->size - at) <= 0)
      return FAIL_ERRNO(why, "cannot copy it");
  return CAIRN_OK;
}

static int write_labelled_copy(const char *draft, const void *context, failure *why) {
  const tally *sums = context;
  disk_file from, to = {0};
  int code = disk_open(&from, sums->source.path, DISK_READ, why);
  if (!code) code = disk_open(&to, draft, DISK_CREATE, why);
  if (!code) code = copy_file(&from, &to, why);
  if (!code) code = put_labels(draft, sums, why);
  if (!code) code = disk_sync_and_close(&to, why);
  disk_close(&from);
  disk_close(&to);
  return code;
}

static int write_manifest(const char *draft, const void *listing, failure *why) {
  return manifest_store(listing, draft, why);
}

/* Through a link, it is the file that is replaced. */
static int replace(const char *path, int (*write)(const char *, const void *, failure *),
                   const void *context, failure *why) {
  char *real = realpath(path, NULL);
  if (!real) return FAIL_ERRNO(why, "%s", path);
  token job = token_new();
  char *draft = named_begin(real, &job), *directory = path_parent(real);
  int code = in_file(path, write(draft, context, why), why);
  if (!code) code = named_publish(draft, real, true, why);
  if (!code) code = directory_sync(directory, why);
  if (code) path_remove(draft, &(failure){0});
  free(directory);
  free(draft);
  free(real);
  return code;
}

/* listed is NULL for a lone file. */
static int seal_values(tally *sums, const char *path, const listed_file *listed, failure *why) {
  TRY(tally_file(sums, path, listed, why));
  bool takes_labels = !sums->source.piece_count && !(listed && listed->layout.field_count);
  if (!takes_labels && !listed)
    return FAIL(why, CAIRN_ERR_USAGE, "%s: split output can be sealed only within a set", path);
  int changed = tally_compare(sums, listed, "has changed"), labels = 0;
  for (int f = 0; f < sums->schema.field_count; f++) labels += needs_label(sums, f);
  if (labels && takes_labels) TRY(replace(path, write_labelled_copy, sums, why));
  printf("%s: sealed, with %d of %d fields changed\n", path, changed, sums->schema.field_count);
  return CAIRN_OK;
}

/* Another tool may have put metadata anywhere in the file, so all of it counts as that. */
static int relist(listed_file *file, const char *path, failure *why) {
  disk_file disk;
  TRY(disk_open(&disk, path, DISK_READ, why));
  file->size = disk.size;
  file->data_start = file->data_end = 0;
  int code = metadata_checksum(&disk, file, &file->metadata_crc, why);
  disk_close(&disk);
  return code;
}

static int seal_member(const char *set, listed_file *file, failure *why) {
  char *whole = listed_file_path(file, set), *path = path_join(set, file->name);
  tally sums = {0};
  int code = file->field_count ? seal_values(&sums, whole, file, why) : CAIRN_OK;
  if (!code && set_check_file(set, file, why)) code = in_file(path, relist(file, path, why), why);
  listed_file_clear_fields(file);
  for (int f = 0; !code && f < sums.schema.field_count; f++)
    listed_file_add_field(file, sums.schema.fields[f].name, sums.crcs[f]);
  tally_free(&sums);
  free(path);
  free(whole);
  return code;
}

static int seal_set(target *found, failure *why) {
  for (int n = 0; n < found->manifest.file_count; n++)
    if (target_has(found, &found->manifest.files[n]))
      TRY(seal_member(found->set, &found->manifest.files[n], why));
  char *path = path_join(found->set, MANIFEST_NAME);
  int code = replace(path, write_manifest, &found->manifest, why);
  free(path);
  return code;
}

static status seal(const char *path) {
  target found;
  tally sums = {0};
  failure why;
  int code = target_find(&found, path, &why);
  if (!code) code = found.set ? seal_set(&found, &why) : seal_values(&sums, path, NULL, &why);
  tally_free(&sums);
  target_free(&found);
  return code ? complain(&why) : SOUND;
}

static status run(const invocation *call) {
  status worst = SOUND;
  for (int n = 0; n < call->operand_count; n++) worst = worse(worst, seal(call->operands[n]));
  return worst;
}

const subcommand seal_command = {
    .name = "seal",
    .operands = "PATH...",
    .least = 1,
    .most = MANY,
    .summary = "accept the edits to a file or a set, or give a file checksums",
    .options = (const option[]){{0}},
    .examples =
        (const example[]){{"checkpoints/latest", "Accept the edits to the newest set."}, {0}},
    .run = run,
};
