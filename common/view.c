#include "common/view.h"

#include "common/memory.h"
#include "common/vector.h"

typedef struct {
  view_axis axis;
  int64_t other; /* the array's stride */
} loop;

/* A copy as the fewest loops, innermost first, around the longest run of bytes. */
typedef struct {
  int64_t run;
  int count;
  bool streams;
  loop loops[MAX_DIMS + 2];
} nest;

INLINE int64_t offset(const view_axis *axis, int64_t i) {
  return (axis->index ? axis->index[i] : i) * axis->stride;
}

static bool continues(const loop *outer, const loop *inner) {
  return !outer->axis.index && !inner->axis.index &&
         outer->axis.stride == inner->axis.count * inner->axis.stride &&
         outer->other == inner->axis.count * inner->other;
}

static char *simplify(const view *whole, const int64_t *strides, nest *out) {
  char *first = whole->first;
  int64_t dense = whole->size;
  out->run = whole->size;
  out->count = 0;
  out->streams = false;
  for (int a = whole->rank - 1; a >= 0; a--) {
    loop next = {whole->axes[a], strides ? strides[a] : dense};
    dense *= next.axis.count;
    if (next.axis.count == 1)
      first += offset(&next.axis, 0);
    else if (!out->count && continues(&next, &(loop){{out->run, 1, NULL}, 1}))
      out->run *= next.axis.count;
    else if (out->count && continues(&next, &out->loops[out->count - 1]))
      out->loops[out->count - 1].axis.count *= next.axis.count;
    else
      out->loops[out->count++] = next;
  }
  while (out->count < 2) out->loops[out->count++] = (loop){{1, 0, NULL}, 0};
  return first;
}

/* Copies a run of `width` to 2 * `width` bytes as two moves that may overlap, because a call to
 * memcpy costs more than the few values in a row of a small tile. */
enum { ANY_WIDTH, STREAMED }; /* no run is moved in widths so small */
INLINE void move(char *to, const char *from, int64_t run, int width) {
  if (width == STREAMED) {
    stream_bytes(to, from, run);
  } else if (width == ANY_WIDTH) {
    memcpy(to, from, run);
  } else {
    memcpy(to, from, width);
    if (run != width) memcpy(to + run - width, from + run - width, width);
  }
}

INLINE void copy_plane(const nest *loops, char *first, char *array, direction way, int64_t run,
                       int width) {
  const loop inner = loops->loops[0], outer = loops->loops[1];
  for (int64_t j = 0; j < outer.axis.count; j++) {
    char *row = first + offset(&outer.axis, j), *other = array + j * outer.other;
    for (int64_t i = 0; i < inner.axis.count; i++, other += inner.other) {
      char *at = row + offset(&inner.axis, i);
      move(way == INTO_VIEW ? at : other, way == INTO_VIEW ? other : at, run, width);
    }
  }
}

INLINE void copy_by_width(const nest *loops, char *first, char *array, direction way) {
  int64_t run = loops->run;
  if (loops->streams)
    copy_plane(loops, first, array, way, run, STREAMED);
  else if (run == 4)
    copy_plane(loops, first, array, way, 4, 4);
  else if (run == 8)
    copy_plane(loops, first, array, way, 8, 8);
  else if (run < 8 || run > 128)
    copy_plane(loops, first, array, way, run, ANY_WIDTH);
  else if (run <= 16)
    copy_plane(loops, first, array, way, run, 8);
  else if (run <= 32)
    copy_plane(loops, first, array, way, run, 16);
  else if (run <= 64)
    copy_plane(loops, first, array, way, run, 32);
  else
    copy_plane(loops, first, array, way, run, 64);
}

static void copy_loops(const nest *loops, int level, char *first, char *array, direction way) {
  if (level > 1) {
    const loop *outer = &loops->loops[level];
    for (int64_t i = 0; i < outer->axis.count; i++)
      copy_loops(loops, level - 1, first + offset(&outer->axis, i), array + i * outer->other, way);
  } else if (way == INTO_VIEW) {
    copy_by_width(loops, first, array, INTO_VIEW);
  } else {
    copy_by_width(loops, first, array, OUT_OF_VIEW);
  }
}

void view_copy(const view *from_or_to, direction way, char *array, const int64_t *strides) {
  nest loops;
  char *first = simplify(from_or_to, strides, &loops);
  copy_loops(&loops, loops.count - 1, first, array, way);
}

/* Only whole cache lines can be streamed, so short runs are gathered on the stack first. */
static void gather_and_stream(nest loops, int level, char *first, char *array) {
  _Alignas(64) char gathered[16 * 1024];
  const loop whole = loops.loops[level];
  view_axis *some = &loops.loops[level].axis;
  int64_t step = whole.other ? (int64_t)sizeof gathered / whole.other : 0;
  for (int64_t i = 0; i < whole.axis.count; i += some->count) {
    some->count = MIN(MAX(step, 1), whole.axis.count - i);
    if (whole.axis.index) some->index = whole.axis.index + i;
    char *from = whole.axis.index ? first : first + i * whole.axis.stride,
         *to = array + i * whole.other;
    if (step) {
      copy_loops(&loops, loops.count - 1, from, gathered, OUT_OF_VIEW);
      stream_bytes(to, gathered, some->count * whole.other);
    } else {
      gather_and_stream(loops, level - 1, from, to);
    }
  }
}

void view_stream(const view *from_or_to, direction way, char *array, int64_t total) {
  const int64_t long_run = 2048, cache = 2 * MIB;
  nest loops;
  char *first = simplify(from_or_to, NULL, &loops);
  loops.streams = total > cache && loops.run >= long_run;
  if (total <= cache || loops.streams || way == INTO_VIEW || !loops.loops[0].other)
    copy_loops(&loops, loops.count - 1, first, array, way);
  else
    gather_and_stream(loops, loops.count - 1, first, array);
  stream_end();
}
