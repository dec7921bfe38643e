#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *require_memory(void *memory) {
  if (memory) return memory;
  abort_all(&(failure){.code = CAIRN_ERR_MEMORY,
                       .message = "out of memory; give the job more, raise its limit (ulimit -v), "
                                  "or run fewer ranks on each node"});
}

bool memory_is_free(int64_t bytes) {
  void *trial =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && !munmap(trial, bytes);
}

void *allocate(size_t count, size_t size) {
  return require_memory(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *old, size_t size) { return require_memory(realloc(old, MAX(size, 1))); }

/* The capacity is the next power of two, so it need not be stored. */
void *make_room(void *array, size_t count, size_t size) {
  if ((count & (count - 1)) == 0) array = reallocate(array, MAX(2 * count, 1) * size);
  memset((char *)array + count * size, 0, size);
  return array;
}

void *duplicate(const void *bytes, size_t size) {
  void *copy = reallocate(NULL, size);
  if (size) memcpy(copy, bytes, size);
  return copy;
}

char *text_copy(const char *text) { return require_memory(strdup(text)); }

char *text_format(const char *format, ...) {
  char *text = NULL;
  va_list args;
  va_start(args, format);
  int length = vasprintf(&text, format, args);
  va_end(args);
  return require_memory(length < 0 ? NULL : text);
}

int pages_map(pages *buffer, int64_t size, failure *why) {
  if (size <= buffer->size) return CAIRN_OK;
  pages_unmap(buffer);
  /* Only aligned memory gets huge pages. On small ones, a direct write is split into many. */
  const int64_t page = sysconf(_SC_PAGESIZE), huge = 2 * MIB, mapped = round_up(size, page);
  char *wider =
      mmap(NULL, mapped + huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (wider == MAP_FAILED)
    return FAIL(why, CAIRN_ERR_MEMORY, "cannot allocate %.0f MiB", (double)size / MIB);
  int64_t before = (int64_t)(-(uintptr_t)wider % huge);
  char *bytes = wider + before;
  if (before) munmap(wider, before);
  munmap(bytes + mapped, huge - before);
  madvise(bytes, size, MADV_HUGEPAGE);
  /* Otherwise, after a model has called system() or fork(), the next copy would fault on every
   * page. */
  madvise(bytes, size, MADV_DONTFORK);
  *buffer = (pages){bytes, size};
  return CAIRN_OK;
}

void pages_touch(const pages *buffer) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  for (int64_t at = 0; at < buffer->size; at += page) buffer->bytes[at] = 0;
}

void pages_unmap(pages *buffer) {
  if (buffer->bytes) munmap(buffer->bytes, buffer->size);
  *buffer = (pages){0};
}
