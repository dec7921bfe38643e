#include "tools/reading/target.h"

#include "store/formats/split.h"
#include "tools/reading/layout.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool path_is_plain_directory(const char *path) {
  struct stat kind;
  return !stat(path, &kind) && S_ISDIR(kind.st_mode) && !path_is_set(path) && !path_is_split(path);
}

/* With `only`, just the file of that name. */
static int add_target_files(target *out, const char *set, const char *only, failure *why) {
  manifest *listing = &out->manifest;
  TRY(manifest_load(listing, set, why));
  for (int n = 0, end; n < listing->file_count; n = end) {
    for (end = n + 1; end < listing->file_count && !manifest_starts_state(listing, end);) end++;
    char *path = listed_file_path(&listing->files[n], set);
    if (only && strcmp(only, basename(path)))
      free(path);
    else
      *APPEND(out->files, out->count) = (target_file){path, &listing->files[n], end - n};
  }
  if (out->count || !only) out->set = text_copy(set);
  return CAIRN_OK;
}

static int look_beside(target *out, const char *path, failure *why) {
  char *parent = path_parent(path);
  int code = path_is_set(parent) ? add_target_files(out, parent, basename(path), why) : CAIRN_OK;
  free(parent);
  return code;
}

/* Job scripts often link a restart's usual name to a file of the newest set. */
static int find_file(target *out, const char *path, failure *why) {
  TRY(look_beside(out, path, why));
  char *real = out->manifest.file_count ? NULL : realpath(path, NULL);
  int code = real ? look_beside(out, real, why) : CAIRN_OK;
  free(real);
  if (!code && !out->set) *APPEND(out->files, out->count) = (target_file){.path = text_copy(path)};
  return code;
}

static int refuse_directory(const char *path, failure *why) {
  set_list sets;
  if (sets_list(&sets, path, why)) {
    sets_free(&sets);
    return why->code;
  }
  if (sets.count)
    failure_set(why, CAIRN_ERR_USAGE, "%s is a directory of sets; name one, such as %s", path,
                sets.entries[0].path);
  else
    failure_set(why, CAIRN_ERR_USAGE,
                "%s is a directory with no " MANIFEST_NAME "; name a file or a set", path);
  sets_free(&sets);
  return CAIRN_ERR_USAGE;
}

int target_find(target *out, const char *typed, failure *why) {
  bool is_manifest = !strcmp(basename(typed), MANIFEST_NAME) && path_exists(typed);
  char *path = is_manifest ? path_parent(typed) : path_trimmed(typed);
  *out = (target){.whole = *path && path_is_set(path)};
  int code = out->whole                      ? add_target_files(out, path, NULL, why)
             : path_is_plain_directory(path) ? refuse_directory(path, why)
                                             : find_file(out, path, why);
  free(path);
  return code;
}

void target_free(target *found) {
  for (int n = 0; n < found->count; n++) free(found->files[n].path);
  free(found->files);
  free(found->set);
  manifest_free(&found->manifest);
  *found = (target){0};
}

int target_check_single(const target *found, failure *why) {
  if (found->count == 1) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "%s is a set of %d files; name one of them", found->set,
              found->count);
}

int target_file_check(const target *found, const target_file *file, failure *why) {
  for (int n = 0; n < file->piece_count; n++)
    TRY(set_check_file(found->set, &file->listed[n], why));
  return CAIRN_OK;
}

int target_file_open(datafile *out, const target_file *file, datafile_options options,
                     failure *why) {
  if (file->listed && file->listed->layout.field_count) {
    options.layout = NULL;
    options.listed = file->listed;
  }
  options.load_layout = layout_load;
  return datafile_open(out, file->path, options, why);
}

int target_file_open_checked(datafile *out, const target *found, const target_file *file,
                             datafile_options options, failure *why) {
  *out = (datafile){0};
  int code = target_file_check(found, file, why);
  if (code == CAIRN_ERR_CHECKSUM && found->whole)
    return FAIL(why, code, "%s; if you edited it, name the file itself, or run `cairn seal %s`",
                why->message, found->set);
  if (code == CAIRN_ERR_CHECKSUM) say("warning: %s", why->message);
  return code && code != CAIRN_ERR_CHECKSUM ? code : target_file_open(out, file, options, why);
}
