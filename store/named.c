#include "store/named.h"

#include "store/formats/split.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define TEMPORARY_PREFIX HIDDEN_PREFIX "file-"

static int check_free(const char *path, bool overwrite, failure *why) {
  struct stat status;
  if (!path_exists(path)) return CAIRN_OK;
  if (lstat(path, &status)) return FAIL_ERRNO(why, "%s: cannot create", path);
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) TRY(split_check_own(path, why));
  if (overwrite) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_CONFLICT,
              "%s exists; move it away, or set overwrite (in MAPL's keys, overwrite_checkpoint)",
              path);
}

int named_check(const char *path, bool overwrite, failure *why) {
  char *parent = path_parent(path);
  int code = directory_probe(parent, why);
  free(parent);
  return code ? FAIL(why, code, "%s: %s", path, why->message) : check_free(path, overwrite, why);
}

/* ---- Temporary files: .cairn-file-<CRC of the file's name>-<job>-<token> ---- */

static char *temporary_stem(const char *path) {
  const char *name = basename(path);
  return text_format(TEMPORARY_PREFIX "%08x-", libdeflate_crc32(0, name, strlen(name)));
}

char *named_temporary_path(const char *path, const token *job) {
  char *directory = path_parent(path), *stem = temporary_stem(path);
  char *temporary = text_format("%s/%s%s-%s", directory, stem, job->text, token_new().text);
  free(stem);
  free(directory);
  return temporary;
}

static bool is_temporary_name(const char *name) {
  const size_t prefix = strlen(TEMPORARY_PREFIX), rest = 8 + 2 * sizeof(token);
  return !strncmp(name, TEMPORARY_PREFIX, prefix) && strlen(name + prefix) == rest &&
         strspn(name + prefix, "0123456789abcdef-") == rest;
}

typedef struct {
  const char *directory, *same_path;
  const token *job;
} sweep_context;

static void remove_if_abandoned(const char *name, void *context) {
  const sweep_context *around = context;
  if (!is_temporary_name(name) || strstr(name, around->job->text)) return;
  char *path = path_join(around->directory, name);
  struct stat status;
  if (strstr(name, around->same_path) ||
      (!lstat(path, &status) && time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS))
    path_retire(path, &(failure){0});
  free(path);
}

void named_sweep(const char *path, const token *job) {
  char *directory = path_parent(path), *stem = temporary_stem(path);
  failure ignored; /* creating the temporary file will meet the same error, and name it better */
  directory_list(directory, remove_if_abandoned, &(sweep_context){directory, stem, job}, &ignored);
  free(stem);
  free(directory);
}

/* ---- Permissions ---- */

/* With an access list, the group's bits of the mode are only a mask over it. */
static bool copy_access_list(const char *from, const char *to) {
  static const char key[] = "system.posix_acl_access";
  ssize_t size = lgetxattr(from, key, NULL, 0);
  if (size <= 0) {
    lremovexattr(to, key); /* which the directory may have given it */
    return true;
  }
  char *list = NEW(char, size);
  bool copied = lgetxattr(from, key, list, size) == size && !lsetxattr(to, key, list, size, 0);
  free(list);
  return copied;
}

static int copy_permissions(const char *from, const char *to, failure *why) {
  struct stat old, fresh;
  if (!path_exists(from)) return CAIRN_OK;
  if (lstat(from, &old) || lstat(to, &fresh))
    return FAIL_ERRNO(why, "%s: cannot keep its permissions", from);
  if ((old.st_mode & S_IFMT) != (fresh.st_mode & S_IFMT)) return CAIRN_OK;
  /* Another group must not get this one's rights. */
  bool same_rights = (old.st_gid == fresh.st_gid || !chown(to, (uid_t)-1, old.st_gid)) &&
                     copy_access_list(from, to);
  if (!same_rights) old.st_mode &= ~S_IRWXG | fresh.st_mode;
  if (old.st_mode == fresh.st_mode || !chmod(to, old.st_mode & ALLPERMS)) return CAIRN_OK;
  return FAIL_ERRNO(why, "%s: cannot keep its permissions", from);
}

/* Either may be split output, whose first piece then stands for a file. */
int named_pass_on_permissions(const char *temporary, const char *path, failure *why) {
  char *old_piece = split_find_piece(path, 0), *piece;
  const char *old = old_piece ? old_piece : path;
  int code = CAIRN_OK, n = 0;
  for (; !code && (piece = split_find_piece(temporary, n)); n++) {
    code = copy_permissions(old, piece, why);
    free(piece);
  }
  if (!code) code = copy_permissions(n ? path : old, temporary, why);
  free(old_piece);
  return code;
}

/* ---- Taking the name ---- */

/* A checkpoint may hold hours of work, so one without its own name gets one that no sweep will
 * take, and that no job script will mistake for the model's. */
static char *kept_name(const char *directory) {
  return text_format("%s/kept_%s", directory, token_new().text);
}

void named_keep(const char *temporary, const char *path, failure *why) {
  char *directory = path_parent(path), *kept = kept_name(directory);
  bool renamed = !rename(temporary, kept);
  failure ignored;
  directory_sync(directory, &ignored);
  failure_set(why, why->code, "%s. The new file is kept as %s", why->message,
              renamed ? kept : temporary);
  free(kept);
  free(directory);
}

static int refuse_rename(const char *path, failure *why) {
  return FAIL_ERRNO(why, "%s: cannot rename the file into place", path);
}

/* A rename cannot replace a directory, or a file with one. Where names cannot be exchanged either,
 * a kill between two renames leaves the old file as kept_<id>, and the journal finishes the rest.
 */
static int swap_into_place(const char *temporary, const char *path, failure *why) {
  char *directory = path_parent(path), *old = kept_name(directory);
  bool exchanged = !renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE);
  int code = CAIRN_OK;
  if (!exchanged &&
      ((errno != EINVAL && errno != ENOSYS) || rename(path, old) || rename(temporary, path))) {
    code = refuse_rename(path, why);
    rename(old, path);
  }
  /* The old one goes only once the new one is safe. Until then, undoing the exchange is the way
   * back. */
  if (!code && (code = directory_sync(directory, why)) && exchanged)
    renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE);
  if (!code) path_remove(exchanged ? temporary : old, &(failure){0});
  free(old);
  free(directory);
  return code;
}

int named_publish(const char *temporary, const char *path, bool overwrite, failure *why) {
  /* A link cannot replace, and unlike renameat2's flag it works on NFS. */
  if (!overwrite && !link(temporary, path)) {
    unlink(temporary);
    return CAIRN_OK;
  }
  TRY(check_free(path, overwrite, why));
  struct stat old = {0}, fresh = {0};
  if (path_exists(path) && (lstat(path, &old) || lstat(temporary, &fresh)))
    return refuse_rename(path, why);
  if (S_ISDIR(old.st_mode) || S_ISDIR(fresh.st_mode)) return swap_into_place(temporary, path, why);
  return rename(temporary, path) ? refuse_rename(path, why) : CAIRN_OK;
}
