/* What the machine can do at best: copying the arrays, and moving as many bytes to and from the
 * disk with nothing else to do. */
#include "tests/bench/harness/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IN_FLIGHT = 8, REQUEST = 4 << 20 };

void bench_limit_copy(const bench *run, const pages *scratch) {
  int64_t bytes = run->tile.array_bytes * run->options.arrays;
  double begin = bench_begin(run);
  memcpy(scratch->bytes, run->tile.memory.bytes, bytes);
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

static void time_disk(const bench *run, int file) {
  const bench_options *options = &run->options;
  int64_t values = (int64_t)options->fields * options->levels * 6 * options->n * options->n;
  int64_t size = round_up(values * (options->float32 ? 4 : 8), 4096);
  pages buffers = {0};
  failure why;
  if (pages_map(&buffers, (int64_t)IN_FLIGHT * REQUEST, &why) != CAIRN_OK)
    bench_fail("%s", why.message);
  /* Noise, since some storage skips zeros. */
  for (int64_t i = 0; i < buffers.size / 4; i++) ((int32_t *)buffers.bytes)[i] = (int32_t)mrand48();
  /* Writes that lengthen a file take turns; into space that is already there they overlap. */
  if (fallocate(file, 0, 0, size) != 0 && ftruncate(file, size) != 0)
    bench_fail("timing the disk: %s", strerror(errno));
  transfer writes = {.file = file, .writing = true, .size = size, .buffers = buffers.bytes};
  transfer reads = {.file = file, .size = size, .buffers = buffers.bytes};
  bench_record(run, "disk_write", time_transfer(&writes));
  bench_record(run, "disk_read", time_transfer(&reads));
  pages_unmap(&buffers);
}

/* A filesystem that refuses direct I/O has no such limit to record. */
void bench_limit_disk(const bench *run) {
  bench_clear_output(run);
  if (run->rank == 0) {
    char *path = bench_path(run, 0);
    int file = open(path, O_CREAT | O_RDWR | O_DIRECT, 0666);
    if (file < 0 && errno != EINVAL) bench_fail("%s: %s", path, strerror(errno));
    if (file >= 0) {
      time_disk(run, file);
      close(file);
    }
    free(path);
  }
  bench_barrier(run);
}
