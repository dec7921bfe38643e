/* Makes the files under a directory look as if they were on another filesystem.
 *
 *   MOUNT_ROOT    the directory
 *   MOUNT_BLOCK   the block size that its regular files report
 *   MOUNT_NFS     if set, it is NFS 3 with no lock daemon; "cached" also refuses O_DIRECT,
 *                 and "fuse" reports FUSE as its type
 *   MOUNT_LOG     gets a line for each write: process, offset, size, how, and the file's name */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

static bool is_inside(const char *path) {
  const char *root = getenv("MOUNT_ROOT");
  return root && strncmp(path, root, strlen(root)) == 0;
}

static bool find_path(int file, char path[PATH_MAX]) {
  char name[32];
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  ssize_t length = readlink(name, path, PATH_MAX - 1);
  path[length < 0 ? 0 : length] = '\0';
  return is_inside(path);
}

static bool is_on_nfs(int file) {
  return getenv("MOUNT_NFS") && find_path(file, (char[PATH_MAX]){0});
}

static int refuse(int error) {
  errno = error;
  return -1;
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* NFS's direct writes need no alignment, so a harmless flag stands for O_DIRECT. */
int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const char *nfs = getenv("MOUNT_NFS");
  if (nfs && (flags & O_DIRECT) && is_inside(path)) {
    if (strcmp(nfs, "cached") == 0) return refuse(EINVAL);
    flags ^= O_DIRECT | O_NOATIME;
  }
  return REAL(open)(path, flags, mode);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
  ssize_t written = REAL(pwrite)(file, bytes, size, offset);
  const char *log_path = getenv("MOUNT_LOG");
  char path[PATH_MAX];
  if (written <= 0 || !log_path || !find_path(file, path)) return written;
  int flags = fcntl(file, F_GETFL);
  const char *how = flags & (O_DIRECT | O_NOATIME) ? "direct" : flags & O_DSYNC ? "sync" : "cached";
  FILE *log = fopen(log_path, "ae");
  if (!log) abort();
  fprintf(log, "%d %jd %zd %s %s\n", (int)getpid(), (intmax_t)offset, written, how, basename(path));
  fclose(log);
  return written;
}

int fstat(int file, struct stat *status) {
  int result = fstatat(file, "", status, AT_EMPTY_PATH);
  const char *block = getenv("MOUNT_BLOCK");
  if (!result && block && S_ISREG(status->st_mode) && find_path(file, (char[PATH_MAX]){0}))
    status->st_blksize = strtol(block, NULL, 10);
  return result;
}

int fstatfs(int file, struct statfs *mount) {
  int result = REAL(fstatfs)(file, mount);
  const char *kind = getenv("MOUNT_NFS");
  if (kind && is_on_nfs(file)) mount->f_type = strcmp(kind, "fuse") ? NFS_SUPER_MAGIC : 0x65735546;
  return result;
}

int fallocate(int file, int mode, off_t offset, off_t size) {
  return is_on_nfs(file) ? refuse(EOPNOTSUPP) : REAL(fallocate)(file, mode, offset, size);
}

int flock(int file, int how) { return is_on_nfs(file) ? refuse(ENOLCK) : REAL(flock)(file, how); }

int renameat2(int here, const char *from, int there, const char *to, unsigned flags) {
  if (flags && getenv("MOUNT_NFS") && is_inside(to)) return refuse(EINVAL);
  return REAL(renameat2)(here, from, there, to, flags);
}

/* What code built with _FILE_OFFSET_BITS=64 calls instead. */
int open64(const char *, int, ...) __attribute__((alias("open")));
ssize_t pwrite64(int, const void *, size_t, off64_t) __attribute__((alias("pwrite")));
int fallocate64(int, int, off64_t, off64_t) __attribute__((alias("fallocate")));
int fstat64(int file, struct stat64 *status) { return fstat(file, (struct stat *)status); }
int fstatfs64(int file, struct statfs64 *mount) { return fstatfs(file, (struct statfs *)mount); }

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
