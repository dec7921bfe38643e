/* The linker sends the library's allocations here, and those of SimGrid, netCDF-C and HDF5 not. */
#include "tests/scale/observer.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(strdup);
WRAP(vasprintf);
WRAP(free);
WRAP(mmap);
WRAP(munmap);

static struct { _Atomic int64_t held, peak; } * heaps;

void *uncounted(int64_t count, int64_t size) {
  void *memory = __real_calloc(count + 1, size);
  if (!memory) abort();
  return memory;
}

void heap_start(int ranks) { heaps = uncounted(ranks, sizeof *heaps); }

void heap_stop(void) {
  __real_free(heaps);
  heaps = NULL;
}

int64_t heap_peak(int rank) { return atomic_load(&heaps[rank].peak); }

/* A mapping is made wider and then trimmed, so it shows in the peak only at the next allocation. */
static int64_t add(int64_t bytes) {
  return atomic_fetch_add(&heaps[current_rank()].held, bytes) + bytes;
}

static void *taken(void *memory) {
  int rank = current_rank();
  int64_t held = add((int64_t)malloc_usable_size(memory)), peak = heap_peak(rank);
  while (held > peak && !atomic_compare_exchange_weak(&heaps[rank].peak, &peak, held)) continue;
  return memory;
}

void *__wrap_malloc(size_t size) { return taken(__real_malloc(size)); }
void *__wrap_calloc(size_t count, size_t size) { return taken(__real_calloc(count, size)); }
char *__wrap_strdup(const char *text) { return taken(__real_strdup(text)); }

void *__wrap_realloc(void *old, size_t size) {
  add(-(int64_t)malloc_usable_size(old));
  return taken(__real_realloc(old, size));
}

int __wrap_vasprintf(char **text, const char *format, va_list arguments) {
  int length = __real_vasprintf(text, format, arguments);
  if (length >= 0) taken(*text);
  return length;
}

void __wrap_free(void *memory) {
  if (heaps) add(-(int64_t)malloc_usable_size(memory));
  __real_free(memory);
}

void *__wrap_mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
  add((int64_t)size);
  return __real_mmap(at, size, access, flags, file, offset);
}

int __wrap_munmap(void *at, size_t size) {
  add(-(int64_t)size);
  return __real_munmap(at, size);
}
