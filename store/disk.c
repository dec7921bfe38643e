#include "store/disk.h"

#include "common/plan.h"
#include "store/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Below this, the cache's read-ahead beats a trip to the disk for each read. */
enum { SMALLEST_DIRECT_READ = 64 * 1024 };

/* Older kernels' headers lack it. */
enum { FUSE_MAGIC = 0x65735546 };

int in_file(const char *path, int code, failure *why) {
  if (code) failure_set(why, code, "%s: %s", path, why->message);
  return code;
}

static int64_t nanoseconds(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

file_version file_version_of(const struct stat *status) {
  return (file_version){status->st_ino, status->st_size, nanoseconds(status->st_mtim),
                        nanoseconds(status->st_ctim)};
}

/* The time of change is left out, since a new hard link or a chmod moves it too. */
bool file_unchanged(const file_version *before, const file_version *now) {
  return file_is_same(before, now) && before->size == now->size &&
         before->modified == now->modified;
}

/* Some FUSE filesystems number the inodes anew on each node. */
bool file_is_same(const file_version *a, const file_version *b) {
  return a->inode == b->inode ||
         (a->size == b->size && a->modified == b->modified && a->changed == b->changed);
}

int refuse_changed_file(failure *why) {
  return FAIL(why, CAIRN_ERR_CONFLICT,
              "it was replaced or changed while it was being read; read it again once no other "
              "process is writing it");
}

/* O_NONBLOCK keeps a FIFO from hanging the call. It also refuses a file that is under a lease or on
 * tape, which is then waited for. A stale handle is renewed by asking again. */
static int open_for_reading(const char *path) {
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor >= 0)
    fcntl(descriptor, F_SETFL, 0);
  else if (errno == EAGAIN || errno == ESTALE || errno == EINTR)
    descriptor = open(path, O_RDONLY | O_CLOEXEC);
  return descriptor;
}

int disk_open(disk_file *file, const char *path, disk_mode mode, failure *why) {
  int flags = O_WRONLY | O_CLOEXEC | (mode == DISK_CREATE ? O_CREAT | O_EXCL : 0);
  *file =
      (disk_file){.buffered = mode == DISK_READ ? open_for_reading(path) : open(path, flags, 0666),
                  .direct = -1};
  pool_pulse();
  if (file->buffered < 0)
    return FAIL_ERRNO(why, "cannot %s", mode == DISK_CREATE ? "create" : "open");
  file->open = true;
  struct stat status;
  int code = CAIRN_OK;
  if (fstat(file->buffered, &status))
    code = FAIL_ERRNO(why, "cannot open");
  else if (!S_ISREG(status.st_mode))
    code = FAIL(why, CAIRN_ERR_IO, "is not a file; check the path");
  else
    file->size = (file->version = file_version_of(&status)).size;
  if (code) disk_close(file);
  if (code || mode != DISK_WRITE) return code;
  file->direct = open(path, O_WRONLY | O_DIRECT | O_CLOEXEC);
  struct statfs mount;
  file->private_caches = !fstatfs(file->buffered, &mount) &&
                         (mount.f_type == NFS_SUPER_MAGIC || mount.f_type == FUSE_MAGIC);
  if (!file->private_caches) return CAIRN_OK;
  /* Should direct writes be refused: NFS never widens a synchronous write to its whole page. */
  int synchronous = open(path, O_WRONLY | O_DSYNC | O_CLOEXEC);
  if (synchronous < 0) {
    code = FAIL_ERRNO(why, "cannot open");
    disk_close(file);
    return code;
  }
  close(file->buffered);
  file->buffered = synchronous;
  return CAIRN_OK;
}

static bool mostly_cached(const disk_file *file) {
  enum { SAMPLES = 32 };
  char *map = mmap(NULL, file->size, PROT_READ, MAP_SHARED, file->buffered, 0);
  if (map == MAP_FAILED) return true;
  int cached = 0;
  for (int n = 0; n < SAMPLES; n++) {
    unsigned char page = 0;
    mincore(map + file->size / SAMPLES / file_alignment() * file_alignment() * n, 1, &page);
    cached += page & 1;
  }
  munmap(map, file->size);
  return 2 * cached > SAMPLES;
}

void disk_expect_reads(disk_file *file, const char *path) {
  if (mostly_cached(file)) return;
  int direct = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
  struct stat status;
  /* By now the path may lead to another file. */
  if (direct >= 0 && !fstat(direct, &status) && status.st_ino == file->version.inode)
    file->direct = direct;
  else if (direct >= 0)
    close(direct);
}

int disk_reserve(const disk_file *file, int64_t offset, int64_t size, failure *why) {
  /* Unlike posix_fallocate, this never falls back to writing zeros. */
  if (!fallocate(file->buffered, 0, offset, size)) return CAIRN_OK;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
    return FAIL_ERRNO(why, "cannot reserve %.0f MB", (double)size / 1e6);
  /* Only a new file is given its size. Later that could cut off what another writer has added. */
  return !offset && ftruncate(file->buffered, size) ? FAIL_ERRNO(why, "cannot set the size")
                                                    : CAIRN_OK;
}

/* Moves at least `needed` of `size` bytes. */
static int transfer(const disk_file *file, bool writing, char *bytes, int64_t size, int64_t needed,
                    int64_t offset, failure *why) {
  bool may_be_direct = file->direct >= 0;
  for (int64_t done = 0; done < needed;) {
    char *at = bytes + done;
    int64_t rest = size - done, where = offset + done;
    /* NFS and FUSE cache whole pages, so two nodes that write within one would undo each other.
     * But their direct writes need no alignment. */
    bool direct =
        may_be_direct &&
        (file->private_caches || ((int64_t)(uintptr_t)at | rest | where) % file_alignment() == 0);
    int descriptor = direct ? file->direct : file->buffered;
    ssize_t moved =
        writing ? pwrite(descriptor, at, rest, where) : pread(descriptor, at, rest, where);
    if (moved > 0) {
      done += moved;
      pool_pulse();
    } else if (moved == 0) {
      return writing ? FAIL(why, CAIRN_ERR_IO, "cannot write: the disk takes no more; check it")
                     : FAIL(why, CAIRN_ERR_DAMAGED, "the file is cut short; use a whole copy");
    } else if (direct && errno == EINVAL) {
      may_be_direct = false; /* this filesystem wants a coarser alignment */
    } else if (errno != EINTR) {
      return FAIL_ERRNO(why, "cannot %s", writing ? "write" : "read");
    }
  }
  return CAIRN_OK;
}

int disk_write(const disk_file *file, const char *bytes, int64_t size, int64_t offset,
               failure *why) {
  return transfer(file, true, (char *)bytes, size, size, offset, why);
}

int disk_read(const disk_file *file, char *bytes, int64_t size, int64_t offset, failure *why) {
  return transfer(file, false, bytes, size, size, offset, why);
}

int disk_read_into(const disk_file *file, const pages *buffer, int64_t size, int64_t offset,
                   char **bytes, failure *why) {
  int64_t unit = file->direct >= 0 && size >= SMALLEST_DIRECT_READ ? file_alignment() : 1;
  int64_t before = offset % unit;
  *bytes = buffer->bytes + before;
  return transfer(file, false, buffer->bytes, round_up(before + size, unit), before + size,
                  offset - before, why);
}

bool disk_was_edited(const disk_file *file) {
  struct stat status;
  if (!file->open || fstat(file->buffered, &status)) return false;
  file_version now = file_version_of(&status);
  return !file_unchanged(&file->version, &now);
}

/* Unlike stat, opening a file makes NFS ask its server. */
int disk_check_unchanged(const char *path, const file_version *version, failure *why) {
  disk_file file;
  TRY(disk_open(&file, path, DISK_READ, why));
  disk_close(&file);
  return file_unchanged(version, &file.version) ? CAIRN_OK : refuse_changed_file(why);
}

int disk_sync_and_close(disk_file *file, failure *why) {
  /* A failed fsync may have dropped its pages, so a second one would succeed and prove nothing. */
  int code = fsync(file->buffered) ? FAIL_ERRNO(why, "cannot sync") : CAIRN_OK;
  pool_pulse();
  if (file->direct >= 0) close(file->direct);
  if (close(file->buffered) && !code) code = FAIL_ERRNO(why, "cannot close");
  file->open = false;
  return code;
}

void disk_close(disk_file *file) {
  if (!file->open) return;
  if (file->direct >= 0) close(file->direct);
  close(file->buffered);
  file->open = false;
}

int cut_short(const disk_file *file, int64_t whole, failure *why) {
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "the file is cut short, at %" PRId64 " of %" PRId64 " bytes; use a whole copy",
              file->size, whole);
}
