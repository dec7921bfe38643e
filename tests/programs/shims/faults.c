/* Records the file calls under a directory, and makes chosen ones go wrong. faults.py drives it.
 *
 *   FAULT_ROOT    only paths under it are watched
 *   FAULT_LOG     gets a line before and after each call; nothing happens unless it exists
 *   FAULT_KINDS   the calls to count, such as "write sync"
 *   FAULT_PATH    a pattern that their path must match
 *   FAULT_FIRST, FAULT_LAST   which of them go wrong, counted from 1 over all ranks
 *   FAULT_ACTION  "fail ERRNO", "short BYTES", "flip", "delay SECONDS", "stop" or "kill"
 *
 * Calls of the kinds stat, readlink, list, times, chmod, map and stream are many, and most are made
 * by other libraries. They are recorded only if FAULT_KINDS names them. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

typedef struct {
  const char *kind, *target;
  char path[2 * PATH_MAX];
  bool watched, flips;
  int error;
  size_t limit; /* of a short transfer, or 0 */
} call;

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

/* Gives the file's size after the text, which is unique among all the ranks that append to it. */
static off_t append(const char *path, int flags, const char *text) {
  int file = REAL(open)(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
  if (file < 0) return 0;
  off_t end = REAL(write)(file, text, strlen(text)) < 0 ? 0 : lseek(file, 0, SEEK_CUR);
  REAL(close)(file);
  return end;
}

static bool record(const call *now, const char *event) {
  char line[4 * PATH_MAX];
  snprintf(line, sizeof line, "%s\t%d\t%d\t%s\t%s\t%s\n", event, (int)getpid(), (int)gettid(),
           now->kind, now->path, now->target ? now->target : "");
  return append(setting("FAULT_LOG"), 0, line) > 0;
}

/* Whole words are compared, so that "readlink" names neither "read" nor "link". */
static bool is_counted(const char *kind) {
  const char *kinds = setting("FAULT_KINDS");
  for (const char *at = kinds; (at = strstr(at, kind)); at++) {
    char next = at[strlen(kind)];
    if ((at == kinds || at[-1] == ' ') && (!next || next == ' ')) return true;
  }
  return false;
}

static bool is_chosen(const call *now) {
  if (!is_counted(now->kind) || fnmatch(setting("FAULT_PATH"), now->path, 0)) return false;
  char counter[PATH_MAX];
  snprintf(counter, sizeof counter, "%s.count", setting("FAULT_LOG"));
  off_t number = append(counter, O_CREAT, ".");
  return number >= strtol(setting("FAULT_FIRST"), NULL, 10) &&
         number <= strtol(setting("FAULT_LAST"), NULL, 10);
}

static void go_wrong(call *now) {
  record(now, "fault");
  const char *action = setting("FAULT_ACTION");
  double amount = strtod(action + strcspn(action, " "), NULL);
  if (strstr(action, "fail")) now->error = (int)amount;
  if (strstr(action, "short")) now->limit = (size_t)amount;
  if (strstr(action, "flip")) now->flips = true;
  if (strstr(action, "delay")) usleep((useconds_t)(amount * 1e6));
  if (strstr(action, "stop")) raise(SIGSTOP);
  if (strstr(action, "kill")) raise(SIGKILL);
}

/* Whether the real call should be made. */
static bool begin(call *now, const char *kind, const char *path, const char *target) {
  *now = (call){.kind = kind, .target = target};
  char here[PATH_MAX] = "";
  bool relative = *path != '/' && getcwd(here, sizeof here);
  snprintf(now->path, sizeof now->path, "%s%s%s", here, relative ? "/" : "", path);
  const char *root = setting("FAULT_ROOT");
  now->watched = *root && strncmp(now->path, root, strlen(root)) == 0 && record(now, "begin");
  if (now->watched && is_chosen(now)) go_wrong(now);
  return !now->error;
}

/* For a path that may be relative to an open directory. An empty one means that file itself. */
static bool begin_at(call *now, const char *kind, int file, const char *path, const char *target) {
  if (file == AT_FDCWD || *path == '/') return begin(now, kind, path, target);
  char name[32], base[PATH_MAX] = "", whole[2 * PATH_MAX];
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  bool has_path = REAL(readlink)(name, base, sizeof base - 1) > 0 && *base == '/';
  snprintf(whole, sizeof whole, "%s%s%s", base, *path ? "/" : "", path);
  return begin(now, kind, has_path ? whole : "/", target);
}

static bool begin_on(call *now, const char *kind, int file) {
  return begin_at(now, kind, file, "", NULL);
}

static ssize_t end(call *now, ssize_t result) {
  int error = now->error ? now->error : errno;
  if (now->watched) record(now, result < 0 ? "failed" : "done");
  errno = error;
  return result;
}

static size_t allowed(const call *now, size_t size) {
  return now->limit && now->limit < size ? now->limit : size;
}

#define ON_PATH(kind, path, target, real)                                                          \
  call now;                                                                                        \
  return (int)end(&now, begin(&now, kind, path, target) ? (real) : -1)

#define ON_FILE(kind, file, real)                                                                  \
  call now;                                                                                        \
  return (int)end(&now, begin_on(&now, kind, file) ? (real) : -1)

/* For the kinds that are recorded only on request. */
#define IF_COUNTED(kind, file, path, real)                                                         \
  if (!is_counted(kind)) return real;                                                              \
  call now;                                                                                        \
  return end(&now, begin_at(&now, kind, file, path, NULL) ? (real) : -1)

/* The same, for a call that gives a pointer, or `failure`. */
#define POINTER_IF_COUNTED(kind, file, path, real, failure)                                        \
  if (!is_counted(kind)) return real;                                                              \
  call now;                                                                                        \
  void *result = begin_at(&now, kind, file, path, NULL) ? (real) : (failure);                      \
  end(&now, result == (failure) ? -1 : 0);                                                         \
  return result

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const char *kind = flags & O_DIRECT ? "direct" : flags & O_CREAT ? "create" : "open";
  ON_PATH(kind, path, NULL, REAL(open)(path, flags, mode));
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
  call now;
  if (!begin_on(&now, "write", file)) return end(&now, -1);
  if (!now.flips || !size) return end(&now, REAL(pwrite)(file, bytes, allowed(&now, size), offset));
  unsigned char *copy = NULL;
  if (posix_memalign((void **)&copy, 1 << 16, size)) abort();
  memcpy(copy, bytes, size);
  copy[0] ^= 1;
  ssize_t written = end(&now, REAL(pwrite)(file, copy, size, offset));
  free(copy);
  return written;
}

ssize_t pread(int file, void *bytes, size_t size, off_t offset) {
  call now;
  if (!begin_on(&now, "read", file)) return end(&now, -1);
  return end(&now, REAL(pread)(file, bytes, allowed(&now, size), offset));
}

int fallocate(int file, int mode, off_t offset, off_t size) {
  ON_FILE("reserve", file, REAL(fallocate)(file, mode, offset, size));
}

int ftruncate(int file, off_t size) { ON_FILE("resize", file, REAL(ftruncate)(file, size)); }
int fsync(int file) { ON_FILE("sync", file, REAL(fsync)(file)); }
int fdatasync(int file) { ON_FILE("sync", file, REAL(fdatasync)(file)); }
int flock(int file, int how) { ON_FILE("lock", file, REAL(flock)(file, how)); }
int mkdir(const char *path, mode_t mode) { ON_PATH("mkdir", path, NULL, REAL(mkdir)(path, mode)); }
int unlink(const char *path) { ON_PATH("remove", path, NULL, REAL(unlink)(path)); }
int rmdir(const char *path) { ON_PATH("remove", path, NULL, REAL(rmdir)(path)); }
int rename(const char *from, const char *to) {
  ON_PATH("rename", from, to, REAL(rename)(from, to));
}
int renameat2(int here, const char *from, int there, const char *to, unsigned flags) {
  ON_PATH("rename", from, to, REAL(renameat2)(here, from, there, to, flags));
}
int link(const char *from, const char *to) { ON_PATH("link", from, to, REAL(link)(from, to)); }
int symlink(const char *to, const char *path) {
  ON_PATH("link", path, to, REAL(symlink)(to, path));
}

/* As on Linux, the descriptor is gone even if the call fails. */
int close(int file) {
  call now;
  bool sound = begin_on(&now, "close", file);
  int result = REAL(close)(file);
  return (int)end(&now, sound ? result : -1);
}

int stat(const char *path, struct stat *status) {
  IF_COUNTED("stat", AT_FDCWD, path, REAL(stat)(path, status));
}
int lstat(const char *path, struct stat *status) {
  IF_COUNTED("stat", AT_FDCWD, path, REAL(lstat)(path, status));
}
int fstat(int file, struct stat *status) {
  IF_COUNTED("stat", file, "", REAL(fstat)(file, status));
}
int fstatat(int here, const char *path, struct stat *status, int flags) {
  IF_COUNTED("stat", here, path, REAL(fstatat)(here, path, status, flags));
}
#ifdef STATX_TYPE
int statx(int here, const char *path, int flags, unsigned mask, struct statx *status) {
  IF_COUNTED("stat", here, path, REAL(statx)(here, path, flags, mask, status));
}
#endif
int fstatfs(int file, struct statfs *mount) {
  IF_COUNTED("stat", file, "", REAL(fstatfs)(file, mount));
}
int access(const char *path, int how) {
  IF_COUNTED("stat", AT_FDCWD, path, REAL(access)(path, how));
}

ssize_t readlink(const char *path, char *target, size_t size) {
  IF_COUNTED("readlink", AT_FDCWD, path, REAL(readlink)(path, target, size));
}
char *realpath(const char *path, char *resolved) {
  POINTER_IF_COUNTED("readlink", AT_FDCWD, path, REAL(realpath)(path, resolved), NULL);
}

/* The C library makes the calls inside scandir and nftw directly, so each fails only as a whole. */
int scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
  IF_COUNTED("list", AT_FDCWD, path, REAL(scandir)(path, entries, filter, compare));
}
int nftw(const char *path, int (*visit)(const char *, const struct stat *, int, struct FTW *),
         int descriptors, int flags) {
  IF_COUNTED("list", AT_FDCWD, path, REAL(nftw)(path, visit, descriptors, flags));
}
DIR *opendir(const char *path) {
  POINTER_IF_COUNTED("list", AT_FDCWD, path, REAL(opendir)(path), NULL);
}

int futimens(int file, const struct timespec times[2]) {
  IF_COUNTED("times", file, "", REAL(futimens)(file, times));
}
int utimensat(int here, const char *path, const struct timespec times[2], int flags) {
  IF_COUNTED("times", here, path, REAL(utimensat)(here, path, times, flags));
}

int chmod(const char *path, mode_t mode) {
  IF_COUNTED("chmod", AT_FDCWD, path, REAL(chmod)(path, mode));
}
int fchmod(int file, mode_t mode) { IF_COUNTED("chmod", file, "", REAL(fchmod)(file, mode)); }
int chown(const char *path, uid_t user, gid_t group) {
  IF_COUNTED("chmod", AT_FDCWD, path, REAL(chown)(path, user, group));
}
int fchown(int file, uid_t user, gid_t group) {
  IF_COUNTED("chmod", file, "", REAL(fchown)(file, user, group));
}

void *mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
  POINTER_IF_COUNTED("map", file, "", REAL(mmap)(at, size, access, flags, file, offset),
                     MAP_FAILED);
}

/* netCDF-C uses these on classic files, and to find a file's format. */
FILE *fopen(const char *path, const char *mode) {
  POINTER_IF_COUNTED("stream", AT_FDCWD, path, REAL(fopen)(path, mode), NULL);
}
ssize_t read(int file, void *bytes, size_t size) {
  IF_COUNTED("stream", file, "", REAL(read)(file, bytes, size));
}
ssize_t write(int file, const void *bytes, size_t size) {
  IF_COUNTED("stream", file, "", REAL(write)(file, bytes, size));
}

/* What code built with _FILE_OFFSET_BITS=64 calls instead. */
int open64(const char *, int, ...) __attribute__((alias("open")));
ssize_t pwrite64(int, const void *, size_t, off64_t) __attribute__((alias("pwrite")));
ssize_t pread64(int, void *, size_t, off64_t) __attribute__((alias("pread")));
int fallocate64(int, int, off64_t, off64_t) __attribute__((alias("fallocate")));
int ftruncate64(int, off64_t) __attribute__((alias("ftruncate")));
void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));
FILE *fopen64(const char *, const char *) __attribute__((alias("fopen")));
int stat64(const char *path, struct stat64 *status) { return stat(path, (struct stat *)status); }
int lstat64(const char *path, struct stat64 *status) { return lstat(path, (struct stat *)status); }
int fstat64(int file, struct stat64 *status) { return fstat(file, (struct stat *)status); }

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
