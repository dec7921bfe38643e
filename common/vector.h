/* Sixteen bytes at a time, which every 64-bit processor can do, so no build depends on its machine.
 * Wider vectors would gain nothing: these loops already outrun memory. */
#ifndef COMMON_VECTOR_H
#define COMMON_VECTOR_H

#include <stdint.h>
#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* For a routine whose constant arguments must be folded into its loops. */
#define INLINE static inline __attribute__((always_inline))

enum { VECTOR_BYTES = 16 };
typedef uint8_t bytes16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t shorts8 __attribute__((vector_size(VECTOR_BYTES)));

/* Chooses lanes by number from two vectors laid end to end. */
#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

/* Copies past the cache. An x86 otherwise reads each line before it overwrites it, which is a third
 * of a copy's traffic; others notice a run of stores by themselves. Other threads may not see the
 * bytes until stream_end. */
INLINE void stream_bytes(char *to, const char *from, int64_t size) {
#ifdef __x86_64__
  const int64_t line = 64, head = (int64_t)(-(uintptr_t)to % line);
  if (size >= head + line) {
    memcpy(to, from, head);
    for (to += head, from += head, size -= head; size >= line;
         to += line, from += line, size -= line)
#pragma GCC unroll 4
      for (int at = 0; at < line; at += VECTOR_BYTES)
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
  }
#endif
  memcpy(to, from, size);
}

INLINE void stream_end(void) {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

#endif
