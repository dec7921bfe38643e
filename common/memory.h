/* Allocation. Bookkeeping is small, and no rank could report its failure without more of it, so
 * those calls abort. Buffers that grow with the state come from pages_map, which can fail. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include "common/abort.h"

#include <stddef.h>

#define MIB (INT64_C(1) << 20)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

/* Zeroed, and never NULL. */
#define NEW(type, count) ((type *)allocate((size_t)(count), sizeof(type)))

/* Adds a zeroed item to an array that only APPEND has grown, and yields its address. */
#define APPEND(array, count)                                                                       \
  ((array) = make_room(array, (size_t)(count), sizeof *(array)), &(array)[(count)++])

#define APPEND_POINTER(array, count)                                                               \
  ((array) = make_room(array, (size_t)(count), sizeof(void *)), &(array)[(count)++])

/* Gives back what another library has allocated, or aborts if that is NULL. */
void *require_memory(void *memory) __attribute__((returns_nonnull));

/* Whether the process could take this much more. It may be called from a signal's handler. */
bool memory_is_free(int64_t bytes);

void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *old, size_t size) __attribute__((returns_nonnull));
void *make_room(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
void *duplicate(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Page-aligned memory, on huge pages where the system has them. */
typedef struct {
  char *bytes;
  int64_t size;
} pages;

/* Makes the buffer at least this large. Growing loses the contents. */
int pages_map(pages *buffer, int64_t size, failure *why);
/* Overwrites some of every page, since faulting them in later would cost several copies. */
void pages_touch(const pages *buffer);
void pages_unmap(pages *buffer);

#endif
