#include "tools/reading/parallel.h"

#include "tools/frame/progress.h"

#include <sched.h>

/* Eight reads in flight keep a disk busy. A thread's buffers cost as much to set up as a few
 * megabytes do to read. */
enum { THREADS_FOR_A_DISK = 8, BYTES_FOR_A_THREAD = 16 << 20 };

static int count_threads(bool cached, int64_t bytes) {
  cpu_set_t cores = {0};
  sched_getaffinity(0, sizeof cores, &cores);
  int useful = MAX(CPU_COUNT(&cores), cached ? 1 : THREADS_FOR_A_DISK);
  return (int)MIN(useful, divide_up(bytes, BYTES_FOR_A_THREAD));
}

int read_in_parallel(const queued_variable *items, int count, const datafile *beside,
                     box_handler *run, void *shared, failure *why) {
  if (!count) return CAIRN_OK;
  int64_t bytes = 0;
  for (int n = 0; n < count; n++)
    bytes += variable_bytes(&items[n].file->variables[items[n].variable]);
  bool cached = datafile_is_cached(items->file) && (!beside || datafile_is_cached(beside));
  work_queue queue = {.items = items,
                      .count = count,
                      .run = run,
                      .shared = shared,
                      .threads = count_threads(cached, bytes),
                      .progress = progress_add};
  progress_begin(items->file->path, bytes);
  int code = work_queue_run(&queue, why);
  progress_end();
  return code;
}
