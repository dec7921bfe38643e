#include "common/checksum.h"

#include "common/values.h"
#include "common/vector.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Polynomials modulo CRC-32's, with x^0 in the top bit. zlib combines CRCs too, but before 1.2.12,
 * which many clusters have, each call takes longer than the CRC of a row of a band. */
static uint32_t times_x(uint32_t a) { return (a >> 1) ^ (0xedb88320U & (0U - (a & 1))); }

static uint32_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a; a <<= 1) {
    product ^= b & (0U - (a >> 31));
    b = times_x(b);
  }
  return product;
}

/* What a CRC is multiplied by when this many bytes follow. */
static uint32_t factor_for(int64_t bytes) {
  uint32_t factor = 1U << 31;
  for (uint32_t power = 1U << 23; bytes; bytes >>= 1, power = multiply(power, power))
    if (bytes & 1) factor = multiply(factor, power);
  return factor;
}

/* Multiplies by a fixed factor, four bits at a time. This must be fast, since a narrow band needs
 * it for every few values. */
typedef struct {
  uint32_t products[8][16];
} multiplier;

static void multiplier_make(multiplier *out, uint32_t factor) {
  for (int digit = 7; digit >= 0; digit--) {
    uint32_t *row = out->products[digit];
    row[0] = 0;
    for (int bit = 8; bit; bit /= 2, factor = times_x(factor)) row[bit] = factor;
    for (int n = 3; n < 16; n++) row[n] = row[n & (n - 1)] ^ row[n & -n];
  }
}

static uint32_t multiply_by(const multiplier *by, uint32_t crc) {
  uint32_t product = 0;
  for (int digit = 0; digit < 8; digit++) product ^= by->products[digit][crc >> 4 * digit & 15];
  return product;
}

uint32_t checksum_share(const int64_t *shape, const box *part, const int64_t *room, int size,
                        const char *values) {
  int64_t whole[MAX_DIMS], held[MAX_DIMS], index[MAX_DIMS] = {0};
  shape_strides(part->rank, shape, size, whole);
  shape_strides(part->rank, room, size, held);
  int64_t run, origin = 0, reach = 0;
  int outer = box_runs(part, size, whole, held, &run);
  for (int d = 0; d < part->rank; d++) origin += part->start[d] * whole[d];

  multiplier steps[MAX_DIMS]; /* from one run to the next, by the dimension that advances */
  for (int d = outer - 1; d >= 0; d--) {
    if (part->count[d] > 1) multiplier_make(&steps[d], factor_for(whole[d] - reach));
    reach += (part->count[d] - 1) * whole[d];
  }
  uint32_t crc = libdeflate_crc32(0, values, run);
  while (shape_advance(outer, part->count, index)) {
    int64_t from = 0;
    int advanced = 0;
    for (int d = 0; d < outer; d++) {
      from += index[d] * held[d];
      if (index[d]) advanced = d;
    }
    crc = multiply_by(&steps[advanced], crc) ^ libdeflate_crc32(0, values + from, run);
  }
  return multiply(crc, factor_for(shape_volume(part->rank, shape) * size - origin - reach - run));
}

/* A real is not finite if all bits of its exponent are set. Only the high half of a float64 has
 * any, and its low half is made to match nothing. No arithmetic on reals can trap here. */
static int64_t count_in_run(const char *run, int64_t bytes, cairn_type type) {
  typedef int32_t ints4 __attribute__((vector_size(VECTOR_BYTES)));
  const int32_t single = 0x7f800000, high = 0x7ff00000;
  const bool wide = type == CAIRN_F64;
  const ints4 mask = wide ? (ints4){0, high, 0, high} : (ints4){single, single, single, single};
  const ints4 wanted = wide ? (ints4){1, high, 1, high} : mask;
  ints4 counts = {0}, last = {0};
  int64_t at = 0;
#pragma GCC unroll 8
  for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES) {
    ints4 next;
    memcpy(&next, run + at, VECTOR_BYTES);
    counts -= (next & mask) == wanted;
  }
  memcpy(&last, run + at, bytes - at);
  counts -= (last & mask) == wanted;
  return (int64_t)counts[0] + counts[1] + counts[2] + counts[3];
}

int64_t count_nonfinite(const box *part, const int64_t *room, cairn_type type, const char *values) {
  if (type != CAIRN_F32 && type != CAIRN_F64) return 0;
  int64_t held[MAX_DIMS], index[MAX_DIMS] = {0}, run, count = 0;
  shape_strides(part->rank, room, type_size(type), held);
  int outer = box_runs(part, type_size(type), held, held, &run);
  do {
    int64_t from = 0;
    for (int d = 0; d < outer; d++) from += index[d] * held[d];
    count += count_in_run(values + from, run, type);
  } while (shape_advance(outer, part->count, index));
  return count;
}

checksum_label checksum_format(uint32_t crc, cairn_type type, int rank, const int64_t *shape) {
  checksum_label label;
  snprintf(label.text, sizeof label.text, "%08x %s %s", crc, type_name(type),
           shape_format(rank, shape, "x").text);
  return label;
}

bool checksum_parse(const char *text, uint32_t *crc) {
  if (!text || strspn(text, "0123456789abcdef") != 8) return false;
  *crc = (uint32_t)strtoul(text, NULL, 16);
  return true;
}

uint64_t hash_mix(uint64_t hash, uint64_t value) {
  hash += value + 1;
  for (int round = 0; round < 2; round++) hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 32;
}
