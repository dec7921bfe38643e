#include "tools/reading/visit.h"

#include "common/system.h"
#include "common/values.h"
#include "tools/frame/progress.h"

#include <sched.h>

/* Eight reads in flight keep a disk busy, and a login node's cores are not all ours to take. A
 * thread's buffers cost as much to set up as a few megabytes do to read. */
enum { THREADS_FOR_A_DISK = 8, MOST_THREADS = 16, BYTES_FOR_A_THREAD = 16 << 20 };

typedef struct {
  const visit_item *item, *end; /* with `number`, the next box */
  int64_t number;
  visitor *run;
  void *shared;
  pthread_mutex_t lock;
  failure first;
} tour;

static const datafile_variable *variable_of(const visit_item *item) {
  return &item->file->variables[item->variable];
}

static bool take_next(tour *all, visit *here) {
  pthread_mutex_lock(&all->lock);
  for (; all->item < all->end && all->number == datafile_box_count(variable_of(all->item));
       all->item++)
    all->number = 0;
  bool taken = all->item < all->end && !all->first.code;
  here->item = all->item;
  here->number = all->number++;
  pthread_mutex_unlock(&all->lock);
  return taken;
}

static void *visit_until_done(void *argument) {
  tour *all = argument;
  workspace spaces[2] = {0};
  failure why = {0};
  for (visit here = {.spaces = spaces, .shared = all->shared, .lock = &all->lock};
       !why.code && take_next(all, &here);) {
    const datafile_variable *values = variable_of(here.item);
    here.box = datafile_box(values, here.number);
    why.code = all->run(&here, &why);
    progress_add(shape_volume(here.box.rank, here.box.count) * type_size(values->type.type));
  }
  pthread_mutex_lock(&all->lock);
  failure_keep_first(&all->first, &why);
  pthread_mutex_unlock(&all->lock);
  for (int n = 0; n < LENGTH(spaces); n++) workspace_free(&spaces[n]);
  return NULL;
}

static bool is_cached(const datafile *file) {
  disk_file disk;
  if (disk_open(&disk, file->path, DISK_READ, &(failure){0})) return false;
  disk_expect_reads(&disk, file->path);
  bool cached = disk.direct < 0;
  disk_close(&disk);
  return cached;
}

static int count_threads(const visit_item *first, int64_t bytes) {
  cpu_set_t cores = {0};
  sched_getaffinity(0, sizeof cores, &cores);
  bool cached = is_cached(first->file) && (!first->beside || is_cached(first->beside));
  int useful = MIN(MAX(CPU_COUNT(&cores), cached ? 1 : THREADS_FOR_A_DISK), MOST_THREADS);
  return (int)MIN(useful, divide_up(bytes, BYTES_FOR_A_THREAD));
}

int visit_all(const visit_item *items, int count, visitor *run, void *shared, failure *why) {
  if (!count) return CAIRN_OK;
  int64_t bytes = 0;
  for (int n = 0; n < count; n++) bytes += variable_bytes(variable_of(&items[n]));
  tour all = {.item = items,
              .end = items + count,
              .run = run,
              .shared = shared,
              .lock = PTHREAD_MUTEX_INITIALIZER};
  progress_begin(items->file->path, bytes);
  /* Under a login node's limit on threads, those that did start do all the work. */
  pthread_t others[MOST_THREADS];
  int started = 0, wanted = count_threads(items, bytes) - 1;
  while (started < wanted && !thread_start(&others[started], visit_until_done, &all, why))
    started++;
  visit_until_done(&all);
  while (started) pthread_join(others[--started], NULL);
  progress_end();
  *why = all.first;
  return why->code;
}
