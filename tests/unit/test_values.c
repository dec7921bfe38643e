/* Copies, checksums and conversions, against element-by-element answers. */
#include "common/checksum.h"
#include "common/memory.h"
#include "common/values.h"
#include "common/view.h"

#include <libdeflate.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static int64_t below(uint64_t *seed, int64_t limit) {
  return (int64_t)((*seed = hash_mix(*seed, 0)) % (uint64_t)limit);
}

static char *noise(uint64_t *seed, int64_t size) {
  char *bytes = NEW(char, size);
  for (int64_t n = 0; n < size; n++) bytes[n] = (char)below(seed, 256);
  return bytes;
}

enum { LONGEST = 3000 };

/* A window on an array, with axes that run forwards, backwards or by a list. */
static view random_view(uint64_t *seed, int32_t lists[][LONGEST], int64_t *counts, int64_t *bytes,
                        int64_t *origin) {
  view out = {.size = 1 << below(seed, 4), .rank = (int)below(seed, 5)};
  int64_t longest = below(seed, 8) ? 40 : LONGEST;
  *bytes = out.size;
  *origin = 0;
  for (int a = out.rank - 1; a >= 0; a--) {
    int64_t count = counts[a] = 1 + below(seed, a == out.rank - 1 ? longest : 4),
            kind = below(seed, 6);
    out.axes[a] = (view_axis){count, kind == 0 ? -*bytes : *bytes, kind == 1 ? lists[a] : NULL};
    for (int32_t i = 0; i < count; i++) lists[a][i] = (int32_t)((i + 1) % count);
    if (kind == 0) *origin += (count - 1) * *bytes;
    *bytes *= count + (kind == 2);
  }
  return out;
}

static void copy(const view *window, direction way, char *packed, bool streamed) {
  if (streamed)
    view_stream(window, way, packed, INT64_MAX);
  else
    view_copy(window, way, packed, NULL);
}

static void a_view_copies_just_its_elements_both_ways(void **unused) {
  (void)unused;
  for (uint64_t trial = 0, seed = 1; trial < 3000; trial++) {
    int32_t lists[MAX_DIMS][LONGEST];
    int64_t counts[MAX_DIMS], index[MAX_DIMS] = {0}, bytes, origin, n = 0;
    view window = random_view(&seed, lists, counts, &bytes, &origin);
    char *array = noise(&seed, bytes), *packed = NEW(char, bytes);
    char *unpacked = NEW(char, bytes), *expected = NEW(char, bytes);
    window.first = array + origin;
    copy(&window, OUT_OF_VIEW, packed, trial % 2);
    window.first = unpacked + origin;
    copy(&window, INTO_VIEW, packed, trial % 2);
    do {
      int64_t at = origin;
      for (int a = 0; a < window.rank; a++)
        at += (window.axes[a].index ? lists[a][index[a]] : index[a]) * window.axes[a].stride;
      assert_memory_equal(packed + n++ * window.size, array + at, window.size);
      memcpy(expected + at, array + at, window.size);
    } while (shape_advance(window.rank, counts, index));
    assert_memory_equal(unpacked, expected, bytes);
    free(array);
    free(packed);
    free(unpacked);
    free(expected);
  }
}

static void shares_of_any_grid_make_the_crc_of_the_whole(void **unused) {
  (void)unused;
  for (uint64_t trial = 0, seed = 2; trial < 2000; trial++) {
    int rank = (int)below(&seed, 5), size = 1 << below(&seed, 4);
    int64_t shape[MAX_DIMS], room[MAX_DIMS], whole[MAX_DIMS], held[MAX_DIMS];
    for (int d = 0; d < rank; d++) room[d] = 1 + below(&seed, (shape[d] = 1 + below(&seed, 6)) + 1);
    shape_strides(rank, shape, size, whole);
    shape_strides(rank, room, size, held);
    int64_t bytes = shape_volume(rank, shape) * size;
    char *array = noise(&seed, bytes), *chunk = noise(&seed, shape_volume(rank, room) * size);
    uint32_t crc = 0;
    for (int64_t n = 0; n < grid_count(rank, shape, room); n++) {
      box piece = {.rank = rank};
      grid_box(rank, shape, room, n, piece.start, piece.count);
      view area = {.first = array, .size = size, .rank = rank};
      for (int d = 0; d < rank; d++) {
        area.first += piece.start[d] * whole[d];
        area.axes[d] = (view_axis){piece.count[d], whole[d], NULL};
      }
      view_copy(&area, OUT_OF_VIEW, chunk, held);
      crc ^= checksum_share(shape, &piece, room, size, chunk);
    }
    assert_int_equal(crc, libdeflate_crc32(0, array, bytes));
    free(array);
    free(chunk);
  }
}

static void widening_and_narrowing_back_loses_nothing(void **unused) {
  (void)unused;
  enum { COUNT = 500 };
  uint64_t seed = 3;
  for (cairn_type from = CAIRN_I8; from < CAIRN_F32; from++)
    for (cairn_type to = CAIRN_I8; to < CAIRN_TEXT; to++) {
      size_t bytes = (size_t)COUNT * type_size(from);
      char *values = noise(&seed, (int64_t)COUNT * WIDEST_TYPE),
           *original = duplicate(values, bytes);
      bool survives = values_convert(values, COUNT, from, to) &&
                      values_convert(values, COUNT, to, from) && !memcmp(values, original, bytes);
      assert_int_equal(survives, type_widens(from, to));
      free(values);
      free(original);
    }
}

static bool narrows(double value, cairn_type to) {
  return values_convert((char *)&value, 1, CAIRN_F64, to);
}

static void narrowing_refuses_what_does_not_fit(void **unused) {
  (void)unused;
  assert_true(narrows(0.1, CAIRN_F32) && narrows(INFINITY, CAIRN_F32) && narrows(NAN, CAIRN_F32));
  assert_true(narrows(-128, CAIRN_I8) && narrows(255, CAIRN_U8) && narrows(-0x1p63, CAIRN_I64));
  assert_false(narrows(1e39, CAIRN_F32) || narrows(0.5, CAIRN_I32) || narrows(NAN, CAIRN_I32));
  assert_false(narrows(128, CAIRN_I8) || narrows(-1, CAIRN_U64) || narrows(0x1p63, CAIRN_I64));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_view_copies_just_its_elements_both_ways),
      cmocka_unit_test(shares_of_any_grid_make_the_crc_of_the_whole),
      cmocka_unit_test(widening_and_narrowing_back_loses_nothing),
      cmocka_unit_test(narrowing_refuses_what_does_not_fit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
