/* Records the file calls under a directory, and makes chosen ones go wrong. faults.py drives it.
 *
 *   FAULT_ROOT    only paths under it are watched
 *   FAULT_LOG     gets a line before and after each call; nothing happens unless it exists
 *   FAULT_KINDS   the calls to count, such as "write sync"
 *   FAULT_PATH    a pattern that their path must match
 *   FAULT_FIRST, FAULT_LAST   which of them go wrong, counted from 1 over all ranks
 *   FAULT_ACTION  "fail ERRNO", "short BYTES", "flip", "delay SECONDS", "stop" or "kill" */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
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
  off_t end = write(file, text, strlen(text)) < 0 ? 0 : lseek(file, 0, SEEK_CUR);
  REAL(close)(file);
  return end;
}

static bool record(const call *now, const char *event) {
  char line[4 * PATH_MAX];
  snprintf(line, sizeof line, "%s\t%d\t%d\t%s\t%s\t%s\n", event, (int)getpid(), (int)gettid(),
           now->kind, now->path, now->target ? now->target : "");
  return append(setting("FAULT_LOG"), 0, line) > 0;
}

static bool is_chosen(const call *now) {
  if (!strstr(setting("FAULT_KINDS"), now->kind) || fnmatch(setting("FAULT_PATH"), now->path, 0))
    return false;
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

static bool begin_on(call *now, const char *kind, int file) {
  char name[32], path[PATH_MAX] = "";
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  bool has_path = readlink(name, path, sizeof path - 1) > 0 && *path == '/';
  return begin(now, kind, has_path ? path : "/", NULL);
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

/* What code built with _FILE_OFFSET_BITS=64 calls instead. */
int open64(const char *, int, ...) __attribute__((alias("open")));
ssize_t pwrite64(int, const void *, size_t, off64_t) __attribute__((alias("pwrite")));
ssize_t pread64(int, void *, size_t, off64_t) __attribute__((alias("pread")));
int fallocate64(int, int, off64_t, off64_t) __attribute__((alias("fallocate")));
int ftruncate64(int, off64_t) __attribute__((alias("ftruncate")));

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
