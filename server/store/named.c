#include "server/store/named.h"

#include "server/store/split.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Other jobs may be writing other files in the directory, so only age shows that theirs are dead.
 */
enum { ABANDONED_AFTER_SECONDS = 24 * 3600 };

static int check_free(const char *path, bool overwrite, failure *why) {
  struct stat status;
  if (lstat(path, &status))
    return errno == ENAMETOOLONG ? FAIL_ERRNO(why, "%s: cannot create", path) : CAIRN_OK;
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode) && !path_is_split(path))
    return FAIL(why, CAIRN_ERR_CONFLICT, "%s exists and is not a file; choose another path", path);
  if (overwrite) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_CONFLICT, "%s exists; move it away, or set overwrite", path);
}

int named_check(const char *path, bool overwrite, failure *why) {
  char *parent = path_parent(path);
  int code = directory_probe(parent, why);
  free(parent);
  return code ? FAIL(why, code, "%s: %s", path, why->message) : check_free(path, overwrite, why);
}

typedef struct {
  const char *directory, *same_path;
  const token *job;
} sweep;

static void remove_if_abandoned(const char *name, void *context) {
  const sweep *around = context;
  if (strncmp(name, NAMED_DRAFT_PREFIX, strlen(NAMED_DRAFT_PREFIX)) != 0 ||
      strstr(name, around->job->text))
    return;
  char *path = path_join(around->directory, name);
  struct stat status;
  if (strstr(name, around->same_path) ||
      (!lstat(path, &status) && time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS))
    path_retire(path, &(failure){0});
  free(path);
}

char *named_begin(const char *path, const token *job) {
  const char *name = basename(path);
  char *directory = path_parent(path);
  char *stem = text_format("file-%08x-", libdeflate_crc32(0, name, strlen(name)));
  failure ignored; /* creating the draft will meet the same error, and name it better */
  directory_list(directory, remove_if_abandoned, &(sweep){directory, stem, job}, &ignored);
  char *kind = text_format("%s%s", stem, job->text), *draft = path_hidden_in(directory, kind);
  free(kind);
  free(stem);
  free(directory);
  return draft;
}

/* A checkpoint may hold hours of work, so one without its own name gets one that no sweep will
 * take, and that no job script will mistake for the model's. */
static char *kept_name(const char *directory) {
  return text_format("%s/kept_%s", directory, token_new().text);
}

void named_keep(const char *draft, failure *why) {
  char *directory = path_parent(draft), *kept = kept_name(directory);
  bool renamed = !rename(draft, kept);
  failure ignored;
  directory_sync(directory, &ignored);
  failure_set(why, why->code, "%s. The new file is kept as %s", why->message,
              renamed ? kept : draft);
  free(kept);
  free(directory);
}

static int refuse_rename(const char *path, failure *why) {
  return FAIL_ERRNO(why, "%s: cannot rename the file into place", path);
}

/* A rename cannot replace a directory, or a file with one. Where names cannot be exchanged either,
 * a kill between two renames leaves the old file as kept_<id>. */
static int swap_into_place(const char *draft, const char *path, failure *why) {
  char *directory = path_parent(path), *old = kept_name(directory);
  bool exchanged = !renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE);
  int code = CAIRN_OK;
  if (!exchanged &&
      ((errno != EINVAL && errno != ENOSYS) || rename(path, old) || rename(draft, path))) {
    code = refuse_rename(path, why);
    rename(old, path);
  }
  /* The old one goes only once the new one is safe. Until then, undoing the exchange is the way
   * back. */
  if (!code && (code = directory_sync(directory, why)) && exchanged)
    renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE);
  if (!code) path_remove(exchanged ? draft : old, &(failure){0});
  free(old);
  free(directory);
  return code;
}

int named_publish(const char *draft, const char *path, bool overwrite, failure *why) {
  /* A link cannot replace, and unlike renameat2's flag it works on NFS. */
  if (!overwrite && !link(draft, path)) {
    unlink(draft);
    return CAIRN_OK;
  }
  TRY(check_free(path, overwrite, why));
  if (path_exists(path) && (path_is_split(path) || path_is_split(draft)))
    return swap_into_place(draft, path, why);
  return rename(draft, path) ? refuse_rename(path, why) : CAIRN_OK;
}
