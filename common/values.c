#include "common/values.h"

#include "common/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct {
  const char *name;
  int size;
  int digits; /* binary ones, without the sign */
  bool has_sign, real;
} types[TYPE_COUNT] = {
    [CAIRN_I8] = {"int8", 1, 7, true, false},     [CAIRN_U8] = {"uint8", 1, 8, false, false},
    [CAIRN_I16] = {"int16", 2, 15, true, false},  [CAIRN_U16] = {"uint16", 2, 16, false, false},
    [CAIRN_I32] = {"int32", 4, 31, true, false},  [CAIRN_U32] = {"uint32", 4, 32, false, false},
    [CAIRN_I64] = {"int64", 8, 63, true, false},  [CAIRN_U64] = {"uint64", 8, 64, false, false},
    [CAIRN_F32] = {"float32", 4, 24, true, true}, [CAIRN_F64] = {"float64", 8, 53, true, true},
    [CAIRN_TEXT] = {"text", 1, 0, false, false},
};

int type_size(cairn_type type) { return types[type].size; }
const char *type_name(cairn_type type) { return types[type].name; }

bool type_widens(cairn_type from, cairn_type to) {
  if (from == CAIRN_TEXT || to == CAIRN_TEXT) return from == to;
  return types[to].digits >= types[from].digits && types[to].has_sign >= types[from].has_sign &&
         types[to].real >= types[from].real;
}

typedef union {
  uint64_t bits;
  int64_t whole;
  float single;
  double real;
} number;

/* A long double holds every value of every type. */
static long double load(const char *at, cairn_type type) {
  number value = {0};
  memcpy(&value, at, types[type].size);
  if (type == CAIRN_F32) return value.single;
  if (type == CAIRN_F64) return value.real;
  if (!types[type].has_sign) return value.bits;
  if (value.bits >> types[type].digits) value.bits |= UINT64_MAX << types[type].digits;
  return value.whole;
}

static bool store(char *at, cairn_type type, long double x) {
  number value = {0};
  if (type == CAIRN_F32) {
    if (isfinite(x) && fabsl(x) > FLT_MAX) return false;
    value.single = (float)x;
  } else if (type == CAIRN_F64) {
    value.real = (double)x;
  } else {
    long double most = UINT64_MAX >> (64 - types[type].digits);
    if (!isfinite(x) || x > most || x < (types[type].has_sign ? -most - 1 : 0)) return false;
    if (x < 0)
      value.whole = (int64_t)x;
    else
      value.bits = (uint64_t)x;
    if (x != (x < 0 ? (long double)value.whole : (long double)value.bits)) return false;
  }
  memcpy(at, &value, types[type].size);
  return true;
}

/* Inlined, so that a call with constant types compiles to a plain loop. Widening runs backwards,
 * so as not to overwrite what it has yet to read. */
static inline __attribute__((always_inline, flatten)) bool convert(char *values, int64_t count,
                                                                   cairn_type from, cairn_type to) {
  int in = types[from].size, out = types[to].size;
  for (int64_t n = 0; n < count; n++) {
    int64_t i = out > in ? count - 1 - n : n;
    if (!store(values + i * out, to, load(values + i * in, from))) return false;
  }
  return true;
}

bool values_convert(char *values, int64_t count, cairn_type from, cairn_type to) {
  if (from == to) return true;
  if (from == CAIRN_F32 && to == CAIRN_F64) return convert(values, count, CAIRN_F32, CAIRN_F64);
  if (from == CAIRN_F64 && to == CAIRN_F32) return convert(values, count, CAIRN_F64, CAIRN_F32);
  return convert(values, count, from, to);
}

INLINE void swap(char *to, const char *from, int64_t count, int size) {
  int64_t at = 0;
  for (; at + VECTOR_BYTES <= count * size; at += VECTOR_BYTES) {
    shorts8 halves;
    memcpy(&halves, from + at, VECTOR_BYTES);
    halves = halves << 8 | halves >> 8;
    if (size == 4) halves = PICK(halves, halves, 1, 0, 3, 2, 5, 4, 7, 6);
    if (size == 8) halves = PICK(halves, halves, 3, 2, 1, 0, 7, 6, 5, 4);
    memcpy(to + at, &halves, VECTOR_BYTES);
  }
  for (; at < count * size; at += size) {
    uint64_t bits = 0;
    memcpy(&bits, from + at, size);
    bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    memcpy(to + at, &bits, size);
  }
}

void values_swap_bytes(char *to, const char *from, int64_t count, int size) {
  if (size == 1) memmove(to, from, count);
  if (size == 2) swap(to, from, count, 2);
  if (size == 4) swap(to, from, count, 4);
  if (size == 8) swap(to, from, count, 8);
}
