#include "store/paths.h"

#include "store/disk.h"
#include "store/pool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

char *path_join(const char *directory, const char *name) {
  return text_format("%s/%s", directory, name);
}

char *path_parent(const char *path) {
  char *copy = text_copy(path), *parent = text_copy(dirname(copy));
  free(copy);
  return parent;
}

char *path_absolute(const char *path) {
  char *here = *path == '/' ? NULL : getcwd(NULL, 0);
  char *whole = here ? text_format("%s/%s", here, path) : text_copy(path);
  free(here);
  return whole;
}

token token_new(void) {
  uint64_t bits;
  failure why;
  if (getentropy(&bits, sizeof bits) && FAIL_ERRNO(&why, "cannot get random bytes for a name"))
    abort_all(&why);
  token fresh;
  snprintf(fresh.text, sizeof fresh.text, "%016" PRIx64, bits);
  return fresh;
}

char *path_hidden_in(const char *directory, const char *kind) {
  return text_format("%s/" HIDDEN_PREFIX "%s-%s", directory, kind, token_new().text);
}

bool name_is_hidden(const char *name, const char *prefix) {
  const size_t length = strlen(prefix), digits = sizeof(token) - 1;
  return !strncmp(name, prefix, length) && strspn(name + length, "0123456789abcdef") == digits &&
         !name[length + digits];
}

bool name_is_leftover(const char *name) {
  static const char *const prefixes[] = {HIDDEN_PREFIX "set-", HIDDEN_PREFIX "trash-",
                                         HIDDEN_PREFIX "link-", HIDDEN_PREFIX "probe-"};
  for (int n = 0; n < LENGTH(prefixes); n++)
    if (name_is_hidden(name, prefixes[n])) return true;
  return false;
}

static bool seems_absent(const char *path) {
  struct stat status;
  return lstat(path, &status) && (errno == ENOENT || errno == ENOTDIR);
}

bool path_exists(const char *path) {
  if (!seems_absent(path)) return true;
  char *parent = path_parent(path);
  directory_refresh(parent);
  free(parent);
  return !seems_absent(path);
}

bool paths_same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

void directory_refresh(const char *path) {
  DIR *opened = opendir(path);
  if (opened) closedir(opened);
}

int directory_sync(const char *path, failure *why) {
  int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), code = CAIRN_OK;
  /* EINVAL: this filesystem has no such thing as syncing a directory. */
  if (descriptor < 0 || (fsync(descriptor) && errno != EINVAL))
    code = FAIL_ERRNO(why, "%s: cannot sync the directory", path);
  if (descriptor >= 0) close(descriptor);
  pool_pulse();
  return code;
}

int directory_make(const char *path, failure *why) {
  if (path_exists(path)) return CAIRN_OK;
  char *parent = path_parent(path);
  int code = directory_make(parent, why);
  if (!code && mkdir(path, 0777) && errno != EEXIST)
    code = FAIL_ERRNO(why, "%s: cannot create the directory", path);
  if (!code) code = directory_sync(parent, why);
  free(parent);
  return code;
}

int directory_list(const char *path, void (*visit)(const char *name, void *context), void *context,
                   failure *why) {
  if (!path_exists(path)) return CAIRN_OK;
  struct dirent **entries;
  int count = scandir(path, &entries, NULL, NULL);
  if (count < 0) return FAIL_ERRNO(why, "%s: cannot list the directory", path);
  for (int n = 0; n < count; n++) {
    const char *name = entries[n]->d_name;
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) visit(name, context);
    free(entries[n]);
    pool_pulse();
  }
  free(entries);
  return CAIRN_OK;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *depth) {
  (void)status, (void)depth;
  int failed = kind == FTW_DP ? rmdir(path) : unlink(path);
  pool_pulse();
  return failed && errno != ENOENT;
}

int path_remove(const char *path, failure *why) {
  if (nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
    return FAIL_ERRNO(why, "%s: cannot remove", path);
  return CAIRN_OK;
}

int path_retire(const char *path, failure *why) {
  char *parent = path_parent(path), *trash = path_hidden_in(parent, "trash");
  int code = CAIRN_OK;
  if (rename(path, trash) && errno != ENOENT) code = FAIL_ERRNO(why, "%s: cannot remove", path);
  if (!code) code = path_remove(trash, why);
  free(trash);
  free(parent);
  return code;
}

bool path_is_local(const char *path) {
  static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                   TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
  int descriptor = open(path, O_PATH | O_CLOEXEC);
  struct statfs mount = {0};
  if (descriptor < 0) return false;
  fstatfs(descriptor, &mount);
  close(descriptor);
  for (int n = 0; n < LENGTH(local); n++)
    if ((uint32_t)mount.f_type == local[n]) return true;
  return false;
}

int directory_probe(const char *path, failure *why) {
  char *probe = path_hidden_in(path, "probe");
  int descriptor = open(probe, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), code = CAIRN_OK;
  if (descriptor < 0) {
    code = FAIL_ERRNO(why, "cannot create files in %s", path);
  } else {
    close(descriptor);
    unlink(probe);
  }
  free(probe);
  return code;
}

int file_store(const char *path, const char *bytes, int64_t size, failure *why) {
  disk_file file;
  TRY(disk_open(&file, path, DISK_CREATE, why));
  int code = disk_write(&file, bytes, size, 0, why);
  if (!code) code = disk_sync_and_close(&file, why);
  disk_close(&file);
  return code;
}
