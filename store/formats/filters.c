#include "store/formats/filters.h"

#include "common/values.h"
#include "common/vector.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

/* ---- Shuffling: byte b of every value goes into plane b ---- */

/* Riffles the bytes of the first half of some vectors with those of the second. That rotates the
 * bits of each byte's position by one, so a few riffles swap its value's number with its plane's.
 */
INLINE void riffle(bytes16 *vectors, int count) {
  bytes16 before[WIDEST_TYPE];
#pragma GCC unroll 8
  for (int v = 0; v < count; v++) before[v] = vectors[v];
#pragma GCC unroll 4
  for (int v = 0; v < count / 2; v++) {
    bytes16 a = before[v], b = before[v + count / 2];
    vectors[2L * v] = PICK(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    vectors[2L * v + 1] = PICK(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  }
}

INLINE void shuffle_as(char *values, char *planes, int64_t count, int size, bool back) {
  const int riffles = __builtin_ctz(back ? size : VECTOR_BYTES);
  int64_t i = 0;
  for (; i + VECTOR_BYTES <= count; i += VECTOR_BYTES) {
    bytes16 vectors[WIDEST_TYPE];
    char *mixed = values + i * size;
#pragma GCC unroll 8
    for (int64_t v = 0; v < size; v++)
      memcpy(&vectors[v], back ? planes + v * count + i : mixed + v * VECTOR_BYTES, VECTOR_BYTES);
#pragma GCC unroll 4
    for (int n = 0; n < riffles; n++) riffle(vectors, size);
#pragma GCC unroll 8
    for (int64_t v = 0; v < size; v++)
      memcpy(back ? mixed + v * VECTOR_BYTES : planes + v * count + i, &vectors[v], VECTOR_BYTES);
  }
  for (; i < count; i++)
    for (int b = 0; b < size; b++) {
      char *value = values + i * size + b, *plane = planes + b * count + i;
      *(back ? value : plane) = *(back ? plane : value);
    }
}

INLINE void shuffle(char *values, char *planes, int64_t bytes, int size, bool back) {
  if (size == 8) shuffle_as(values, planes, bytes / 8, 8, back);
  if (size == 4) shuffle_as(values, planes, bytes / 4, 4, back);
  if (size == 2) shuffle_as(values, planes, bytes / 2, 2, back);
  if (size == 1) memcpy(back ? values : planes, back ? planes : values, bytes);
}

/* ---- Compressing ---- */

enum { SAMPLES = 3, SAMPLE_BYTES = 4096, STORED_LIMIT = 65535 };

struct compressor {
  struct libdeflate_compressor *thorough; /* NULL if it is to be fast */
  struct isal_zstream stream;
  uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
  char samples[SAMPLES][SAMPLE_BYTES], shrunk[2 * SAMPLES * SAMPLE_BYTES];
};

compressor *compressor_new(int level) {
  compressor *self = reallocate(NULL, sizeof *self);
  self->thorough = level == COMPRESSION_FAST ? NULL : libdeflate_alloc_compressor(level);
  return self;
}

void compressor_free(compressor *self) {
  libdeflate_free_compressor(self->thorough);
  free(self);
}

/* These append whole deflate blocks, none final, and return where they end, or NULL past `end`. */
static char *put_deflated(compressor *self, const char *bytes, int64_t size, char *at,
                          const char *end) {
  struct isal_zstream *stream = &self->stream;
  isal_deflate_stateless_init(stream);
  stream->level = 1;
  stream->level_buf = self->tables;
  stream->level_buf_size = sizeof self->tables;
  stream->flush = FULL_FLUSH;
  stream->next_in = (uint8_t *)bytes;
  stream->avail_in = (uint32_t)size;
  stream->next_out = (uint8_t *)at;
  stream->avail_out = (uint32_t)(end - at);
  return isal_deflate_stateless(stream) == COMP_OK ? (char *)stream->next_out : NULL;
}

static char *put_stored(const char *bytes, int64_t size, char *at, const char *end) {
  for (int64_t done = 0; done < size; done += STORED_LIMIT) {
    uint16_t length = MIN(size - done, STORED_LIMIT), head[] = {length, ~length};
    if (end - at < 5 + length) return NULL;
    *at = 0;
    memcpy(at + 1, head, sizeof head);
    stream_bytes(at + 5, bytes + done, length);
    at += 5 + length;
  }
  stream_end();
  return at;
}

/* The low bytes of real numbers are noise, and most of the time would go on failing to shrink them.
 */
static bool is_noise(compressor *self, const char *plane, int64_t size) {
  if (size < 8L * SAMPLE_BYTES) return false;
  /* One call for all the samples, since most of its cost is in making the codes. */
  for (int64_t n = 0; n < SAMPLES; n++)
    memcpy(self->samples[n], plane + size * (2 * n + 1) / (2L * SAMPLES), SAMPLE_BYTES);
  char *end = put_deflated(self, (const char *)self->samples, sizeof self->samples, self->shrunk,
                           self->shrunk + sizeof self->shrunk);
  return !end || end >= self->shrunk + sizeof self->samples;
}

static int64_t deflate_planes(compressor *self, const char *planes, int64_t bytes, int size,
                              char *out) {
  static const char zlib_header[] = {0x78, 0x01}, last_block[] = {0x03, 0x00};
  uint32_t adler = __builtin_bswap32(libdeflate_adler32(1, planes, bytes));
  int64_t each = bytes / size, room = bytes - 1 - (int64_t)(sizeof last_block + sizeof adler);
  if (room < 16) return 0;
  char *at = mempcpy(out, zlib_header, sizeof zlib_header);
  for (const char *plane = planes; at && plane < planes + bytes; plane += each)
    at = is_noise(self, plane, each) ? put_stored(plane, each, at, out + room)
                                     : put_deflated(self, plane, each, at, out + room);
  if (!at) return 0;
  return (char *)mempcpy(mempcpy(at, last_block, sizeof last_block), &adler, sizeof adler) - out;
}

int64_t compress_chunk(compressor *self, const char *values, int64_t bytes, int size, char *scratch,
                       char *out) {
  shuffle((char *)values, scratch, bytes, size, false);
  if (!self->thorough) return deflate_planes(self, scratch, bytes, size, out);
  return (int64_t)libdeflate_zlib_compress(self->thorough, scratch, bytes, out, bytes - 1);
}

/* ---- Decompressing ---- */

static int inflate(const char *packed, int64_t size, char *out, int64_t bytes, failure *why) {
  struct libdeflate_decompressor *tables = libdeflate_alloc_decompressor();
  if (!tables) return FAIL(why, CAIRN_ERR_MEMORY, "out of memory");
  bool sound =
      libdeflate_zlib_decompress(tables, packed, size, out, bytes, NULL) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(tables);
  return sound
             ? CAIRN_OK
             : FAIL(why, CAIRN_ERR_DAMAGED, "a compressed chunk is damaged; use an undamaged copy");
}

int decompress_chunk(const disk_file *file, const location *where, int64_t bytes, int size,
                     const pages *buffer, const pages *scratch, char **values, failure *why) {
  /* Each filter moves the chunk to the other buffer. */
  bool both = where->filters == (SHUFFLED | DEFLATED);
  char *at;
  TRY(disk_read_into(file, both ? buffer : scratch, where->size, where->address, &at, why));
  if (where->filters & DEFLATED) {
    char *out = both ? scratch->bytes : buffer->bytes;
    TRY(inflate(at, where->size, out, bytes, why));
    at = out;
  }
  if (where->filters & SHUFFLED) shuffle(buffer->bytes, at, bytes, size, true);
  *values = buffer->bytes;
  return CAIRN_OK;
}
