/* A journal is a run of texts, each ended by a NUL, since paths may hold any other byte. Each entry
 * has its numbers, its temporary file and its path, and a last text shows that the journal is
 * whole. */
#include "store/journal.h"

#include "common/blob.h"
#include "common/names.h"
#include "store/disk.h"

#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define JOURNALS_NAME HIDDEN_PREFIX "groups"
#define LAST_TEXT "end"
#define SIZE_LIMIT (64 * MIB)

int file_stamp_take(const char *path, file_stamp *out, failure *why) {
  struct stat status;
  *out = (file_stamp){.size = NO_FILE};
  if (!path_exists(path)) return CAIRN_OK;
  if (lstat(path, &status)) return FAIL_ERRNO(why, "%s: cannot look at it", path);
  *out = (file_stamp){S_ISDIR(status.st_mode) ? A_DIRECTORY : status.st_size,
                      file_version_of(&status).modified};
  return CAIRN_OK;
}

/* Resolves all but the last name, which may be absent or a link. The caller frees it. */
static char *resolve(const char *path) {
  char *parent = path_parent(path), *real = realpath(parent, NULL);
  char *whole = real ? path_join(strcmp(real, "/") ? real : "", basename(path)) : text_copy(path);
  free(real);
  free(parent);
  return whole;
}

static char *name_stem(const char *path) {
  const char *name = basename(path);
  return text_format("%08x-", libdeflate_crc32(0, name, strlen(name)));
}

int journal_add(journal *group, const char *temporary, const char *path, bool overwrite,
                failure *why) {
  if (!group->name) {
    char *stem = name_stem(path);
    group->name = text_format("%s%s", stem, token_new().text);
    free(stem);
  }
  journal_entry *added = APPEND(group->entries, group->count);
  *added = (journal_entry){
      .temporary = resolve(temporary), .path = resolve(path), .overwrite = overwrite};
  TRY(file_stamp_take(path, &added->before, why));
  return file_stamp_take(temporary, &added->after, why);
}

bool journal_starts_with(const journal *group, const char *path) {
  char *stem = name_stem(path);
  bool same = name_is_hidden(group->name, stem);
  free(stem);
  return same;
}

const journal_entry *journal_find(const journal *group, const char *path) {
  char *real = resolve(path);
  int n = 0;
  while (n < group->count && strcmp(group->entries[n].path, real) != 0) n++;
  free(real);
  return n < group->count ? &group->entries[n] : NULL;
}

/* ---- Storing ---- */

/* Both are resolved. */
static void put_relative(blob *out, const char *directory, const char *path) {
  char *from = text_format("%s/", strcmp(directory, "/") ? directory : "");
  size_t shared = 0;
  for (size_t n = 0; from[n] && from[n] == path[n]; n++)
    if (from[n] == '/') shared = n + 1;
  for (const char *at = from + shared; *at; at++)
    if (*at == '/') blob_put(out, "../", 3);
  blob_put_text(out, path + shared);
  free(from);
}

static blob encode(const journal *group, const char *directory) {
  blob out = {0};
  for (const journal_entry *file = group->entries; file < group->entries + group->count; file++) {
    char *numbers = text_format("%d %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, file->overwrite,
                                file->before.size, file->before.modified, file->after.size,
                                file->after.modified);
    blob_put_text(&out, numbers);
    put_relative(&out, directory, file->temporary);
    put_relative(&out, directory, file->path);
    free(numbers);
  }
  blob_put_text(&out, LAST_TEXT);
  return out;
}

/* Another job removes the folder whenever it leaves it empty, so it may have to be made again. */
static int store_in(const journal *group, const char *directory, failure *why) {
  enum { TRIES = 5 };
  char *folder = path_join(directory, JOURNALS_NAME), *path = path_join(folder, group->name);
  blob text = encode(group, directory);
  int code, tries = 0;
  do {
    why->system_error = 0;
    code = mkdir(folder, 0777) && errno != EEXIST
               ? FAIL_ERRNO(why, "cannot create")
               : file_store(path, text.bytes, (int64_t)text.size, why);
  } while (code && why->system_error == ENOENT && ++tries < TRIES);
  in_file(path, code, why);
  if (!code) code = directory_sync(folder, why);
  if (!code) code = directory_sync(directory, why);
  blob_free(&text);
  free(path);
  free(folder);
  return code;
}

static int remove_from(const journal *group, const char *directory, failure *why) {
  (void)why;
  char *folder = path_join(directory, JOURNALS_NAME), *path = path_join(folder, group->name);
  unlink(path);
  rmdir(folder);
  free(path);
  free(folder);
  return CAIRN_OK;
}

static int in_each_directory(const journal *group,
                             int (*act)(const journal *, const char *, failure *), failure *why) {
  names done = {0};
  int code = CAIRN_OK;
  for (int n = 0; !code && n < group->count; n++) {
    char *directory = path_parent(group->entries[n].path);
    if (names_find(&done, directory) < 0) code = act(group, directory, why);
    names_add(&done, directory, n);
    free(directory);
  }
  names_free(&done);
  return code;
}

int journal_store(const journal *group, failure *why) {
  return in_each_directory(group, store_in, why);
}

static int sync_directory(const journal *group, const char *directory, failure *why) {
  (void)group;
  return directory_sync(directory, why);
}

int journal_sync_directories(const journal *group, failure *why) {
  return in_each_directory(group, sync_directory, why);
}

void journal_remove(const journal *group) {
  in_each_directory(group, remove_from, NULL);
  if (group->count || !group->path) return;
  char *folder = path_parent(group->path);
  unlink(group->path);
  rmdir(folder);
  free(folder);
}

/* ---- Loading ---- */

static char *take_path(blob *text, const char *directory) {
  char *joined = path_join(directory, blob_get_text(text)), *real = resolve(joined);
  free(joined);
  return real;
}

static bool is_whole(const blob *text) {
  static const char ending[] = "\0" LAST_TEXT;
  size_t texts = 0;
  for (size_t n = 0; n < text->size; n++) texts += !text->bytes[n];
  return texts % 3 == 1 && text->size >= sizeof ending &&
         !memcmp(text->bytes + text->size - sizeof ending, ending, sizeof ending);
}

static void decode(journal *out, blob *text, const char *directory) {
  for (char *at = (char *)blob_get_text(text); !blob_ended(text);
       at = (char *)blob_get_text(text)) {
    journal_entry *added = APPEND(out->entries, out->count);
    added->overwrite = strtol(at, &at, 10);
    int64_t *numbers[] = {&added->before.size, &added->before.modified, &added->after.size,
                          &added->after.modified};
    for (int n = 0; n < LENGTH(numbers); n++) *numbers[n] = strtoll(at, &at, 10);
    added->temporary = take_path(text, directory);
    added->path = take_path(text, directory);
  }
}

static int load(journal *out, const char *directory, failure *why) {
  disk_file file;
  blob text = {0};
  int code = disk_open(&file, out->path, DISK_READ, why);
  if (!code && file.size <= SIZE_LIMIT)
    code = disk_read(&file, blob_extend(&text, file.size), file.size, 0, why);
  if (!code && is_whole(&text)) decode(out, &text, directory);
  out->age = time(NULL) - file.version.modified / 1000000000;
  blob_free(&text);
  disk_close(&file);
  /* The job that was publishing may have finished meanwhile. */
  return code && path_exists(out->path) ? in_file(out->path, code, why) : CAIRN_OK;
}

typedef struct {
  const char *folder;
  journal *all;
  int count;
} journal_list;

static void note_journal(const char *name, void *context) {
  journal_list *found = context;
  if (strspn(name, "0123456789abcdef") == 8 && name_is_hidden(name + 8, "-"))
    *APPEND(found->all, found->count) =
        (journal){.name = text_copy(name), .path = path_join(found->folder, name)};
}

int journals_load(const char *directory, journal **all, int *count, failure *why) {
  char *folder = path_join(directory, JOURNALS_NAME);
  journal_list found = {.folder = folder};
  int code = directory_list(folder, note_journal, &found, why);
  /* Where the directory itself is at fault, opening the file names the cause better. */
  if (code && (!path_exists(folder) || access(directory, X_OK))) code = CAIRN_OK;
  for (int n = 0; !code && n < found.count; n++) code = load(&found.all[n], directory, why);
  *all = found.all;
  *count = found.count;
  free(folder);
  return code;
}

void journal_free(journal *group) {
  for (int n = 0; n < group->count; n++) {
    free(group->entries[n].temporary);
    free(group->entries[n].path);
  }
  free(group->entries);
  free(group->name);
  free(group->path);
}

void journals_free(journal *all, int count) {
  for (int n = 0; n < count; n++) journal_free(&all[n]);
  free(all);
}
