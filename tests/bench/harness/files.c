/* The output directory: emptying it, syncing it, and moving it into and out of the page cache. */
#include "tests/bench/harness/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *bench_path(const bench *run, int state) {
  return text_format("%s/state%d.%d.nc", run->output, state, run->checkpoint);
}

/* Acts on every file and directory, children first. Shared, the ranks take turns at them. */
static void walk(const bench *run, bool shared, int (*act)(const char *path, int file)) {
  bench_barrier(run);
  if (shared || run->rank == 0) {
    FTS *tree = fts_open((char *[]){run->output, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    int turn = 0;
    for (FTSENT *entry; (entry = fts_read(tree));) {
      if (entry->fts_info != FTS_F && entry->fts_info != FTS_DP) continue;
      if (shared && turn++ % run->size != run->rank) continue;
      int file = open(entry->fts_path, O_RDONLY);
      if (file < 0 || act(entry->fts_path, file) != 0)
        bench_fail("%s: %s", entry->fts_path, strerror(errno));
      close(file);
    }
    fts_close(tree);
  }
  bench_barrier(run);
}

static int remove_one(const char *path, int file) {
  (void)file;
  return remove(path);
}

static int sync_one(const char *path, int file) {
  (void)path;
  return fsync(file);
}

static int sync_filesystem(const char *path, int file) {
  (void)path;
  return syncfs(file);
}

static int evict_one(const char *path, int file) {
  (void)path;
  return errno = posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
}

static int cache_one(const char *path, int file) {
  (void)path;
  char *buffer = NEW(char, MIB);
  ssize_t got;
  while ((got = read(file, buffer, MIB)) > 0) continue;
  free(buffer);
  return got < 0 && errno != EISDIR;
}

/* Freeing the old blocks is work for the disk, which must be over before the clock starts. */
void bench_clear_output(const bench *run) {
  walk(run, false, remove_one);
  if (run->rank == 0 && mkdir(run->output, 0777) != 0)
    bench_fail("%s: %s", run->output, strerror(errno));
  walk(run, false, sync_filesystem);
}

void bench_sync_output(const bench *run) { walk(run, true, sync_one); }
void bench_evict_output(const bench *run) { walk(run, false, evict_one); }
void bench_cache_output(const bench *run) { walk(run, true, cache_one); }
