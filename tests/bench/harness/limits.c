/* What the machine can do at best: copying the arrays, and moving as many bytes to and from the
 * disk with nothing else to do. */
#include "tests/bench/harness/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { IN_FLIGHT = 8, REQUEST = 4 << 20 };

void bench_limit_copy(const bench *run, const pages *scratch) {
  const bench_options *options = &run->options;
  double begin = bench_begin(run);
  for (int v = 0; v < options->fields; v += options->arrays)
    memcpy(scratch->bytes, run->tile.memory.bytes,
           options->arrays * run->tile.points * options->levels * bench_value_bytes(options));
  bench_record(run, "memcpy", bench_span(run, begin, bench_now()));
}

typedef struct {
  int file;
  bool writing;
  int64_t size;
  char *buffers;
  atomic_int threads;
  _Atomic int64_t next;
} transfer;

static void *move_bytes(void *argument) {
  transfer *job = argument;
  char *buffer = job->buffers + (int64_t)atomic_fetch_add(&job->threads, 1) * REQUEST;
  for (int64_t at; (at = atomic_fetch_add(&job->next, REQUEST)) < job->size;) {
    int64_t size = MIN(REQUEST, job->size - at);
    ssize_t moved =
        job->writing ? pwrite(job->file, buffer, size, at) : pread(job->file, buffer, size, at);
    if (moved != size) bench_fail("timing the disk: %s", moved < 0 ? strerror(errno) : "no space");
  }
  return NULL;
}

static double time_transfer(transfer *job) {
  pthread_t threads[IN_FLIGHT];
  double begin = bench_now();
  for (int i = 0; i < IN_FLIGHT; i++)
    if (pthread_create(&threads[i], NULL, move_bytes, job) != 0) bench_fail("out of threads");
  for (int i = 0; i < IN_FLIGHT; i++) pthread_join(threads[i], NULL);
  if (job->writing && fsync(job->file) != 0) bench_fail("timing the disk: %s", strerror(errno));
  return bench_now() - begin;
}

/* Writes that lengthen a file take turns; into space that is already there they overlap. In
 * memory, though, finding the space is most of the work, and must be timed. */
static void reserve(int file, int64_t size) {
  struct statfs filesystem;
  bool in_memory = fstatfs(file, &filesystem) == 0 && filesystem.f_type == TMPFS_MAGIC;
  if ((in_memory || fallocate(file, 0, 0, size) != 0) && ftruncate(file, size) != 0)
    bench_fail("timing the disk: %s", strerror(errno));
}

static void time_disk(const bench *run, int file) {
  const bench_options *options = &run->options;
  int64_t values = bench_level_points(options) * options->levels * options->fields;
  int64_t size = round_up(values * bench_value_bytes(options), 4096);
  pages buffers = bench_pages((int64_t)IN_FLIGHT * REQUEST);
  /* Noise, since some storage skips zeros. */
  uint64_t *words = (uint64_t *)buffers.bytes, noise = (uint64_t)mrand48();
  for (int64_t i = 0; i < buffers.size / 8; i++)
    words[i] = noise = noise * UINT64_C(6364136223846793005) + 1;
  reserve(file, size);
  transfer writes = {.file = file, .writing = true, .size = size, .buffers = buffers.bytes};
  transfer reads = {.file = file, .size = size, .buffers = buffers.bytes};
  bench_record(run, "disk_write", time_transfer(&writes));
  bench_record(run, "disk_read", time_transfer(&reads));
  pages_unmap(&buffers);
}

void bench_limit_disk(const bench *run) {
  if (run->rank == 0) {
    char *path = text_format("%s/limit", run->options.directory);
    int file = open(path, O_CREAT | O_RDWR, 0666);
    if (file < 0 || unlink(path) != 0) bench_fail("%s: %s", path, strerror(errno));
    fcntl(file, F_SETFL, O_DIRECT); /* where that is refused, the cache is the only way */
    time_disk(run, file);
    if (ftruncate(file, 0) != 0 || syncfs(file) != 0) bench_fail("%s: %s", path, strerror(errno));
    close(file);
    free(path);
  }
  bench_barrier(run);
}
