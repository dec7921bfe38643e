#include "tools/checking/compare.h"

#include "common/values.h"
#include "store/files/raw_compare.h"
#include "tools/reading/numbers.h"
#include "tools/reading/parallel.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

bool shapes_agree(const comparison *pair) {
  return variable_has_shape(compared(pair, 0), compared(pair, 1)->rank, compared(pair, 1)->shape);
}

bool types_equal(const datafile_type *a, const datafile_type *b) {
  return a->plain == b->plain && (a->plain ? a->type == b->type : !strcmp(a->name, b->name));
}

bool types_comparable(const comparison *pair) {
  const datafile_type *a = &compared(pair, 0)->type, *b = &compared(pair, 1)->type;
  return types_equal(a, b) || (is_numeric(a) && is_numeric(b));
}

bool either_is_packed(const comparison *pair) {
  encoding a = encoding_of(compared(pair, 0)), b = encoding_of(compared(pair, 1));
  return is_packed(&a) || is_packed(&b);
}

/* The same box of both variables. */
typedef struct {
  const char *values[2];
  cairn_type types[2];
  int sizes[2];
  encoding encodings[2];
  bool numeric, bitwise, packed;
  bool alike; /* equal bits stand for equal values */
  tolerance allowed;
} value_pair;

static const char *value_at(const value_pair *both, int side, int64_t n) {
  return both->values[side] + n * both->sizes[side];
}

static long double number_at(const value_pair *both, int side, int64_t n) {
  long double stored = number_exact(value_at(both, side, n), both->types[side]);
  if (!both->packed) return stored;
  const encoding *how = &both->encodings[side];
  return is_filler(how, (double)stored) ? NAN : unpack(how, (double)stored);
}

static bool same_bits(const value_pair *both, int64_t first, int64_t count) {
  return both->alike &&
         !memcmp(value_at(both, 0, first), value_at(both, 1, first), count * both->sizes[0]);
}

/* What a subtraction cannot settle. Returns the gap, or -1 if the values agree. */
static double judge_exactly(const value_pair *both, int64_t n) {
  if (same_bits(both, n, 1)) return -1;
  if (!both->numeric) return 0;
  long double a = number_at(both, 0, n), b = number_at(both, 1, n);
  if (a == b || (isnan(a) && isnan(b))) return both->bitwise ? 0 : -1;
  if (!isfinite(a) || !isfinite(b)) return INFINITY;
  long double gap = fabsl(a - b), size = MAX(fabsl(a), fabsl(b));
  return gap > both->allowed.absolute + both->allowed.relative * size ? (double)gap : -1;
}

static void compare_block(const value_pair *both, int64_t first, int count, difference *found) {
  double a[NUMBER_BLOCK], b[NUMBER_BLOCK];
  numbers_load(a, value_at(both, 0, first), both->types[0], count);
  numbers_load(b, value_at(both, 1, first), both->types[1], count);
  /* Past this size a double may not be the integer that it was made from. */
  bool reals = MIN(both->types[0], both->types[1]) >= CAIRN_F32;
  double limit = !both->numeric || both->packed ? 0 : reals ? INFINITY : 0x1p53;
  const tolerance allowed = both->allowed;
  difference so_far = *found;
  for (int n = 0; n < count; n++) {
    double gap = fabs(a[n] - b[n]), size = MAX(fabs(a[n]), fabs(b[n]));
    if (!(gap < limit && size < limit) || (size == 0 && signbit(a[n]) != signbit(b[n])))
      gap = judge_exactly(both, first + n);
    else if (gap <= allowed.absolute + allowed.relative * size)
      continue;
    so_far.count += gap >= 0;
    if (gap > so_far.largest) so_far.largest = gap, so_far.at = first + n;
  }
  *found = so_far;
}

static difference compare_values(const value_pair *both, int64_t count) {
  difference found = {.largest = -1};
  for (int64_t first = 0; first < count; first += NUMBER_BLOCK) {
    int length = (int)MIN(NUMBER_BLOCK, count - first);
    if (!same_bits(both, first, length)) compare_block(both, first, length, &found);
  }
  for (int side = 0; found.count && side < 2; side++)
    found.values[side] = number_at(both, side, found.at);
  return found;
}

box box_in(const datafile_variable *to, const datafile_variable *from, const box *part) {
  box out = {.rank = to->rank};
  for (int d = 0, s = 0; d < to->rank; d++) {
    out.count[d] = 1;
    if (to->shape[d] == 1) continue;
    while (from->shape[s] == 1) s++;
    out.start[d] = part->start[s];
    out.count[d] = part->count[s++];
  }
  return out;
}

static int64_t place_in_variable(const datafile_variable *values, const box *part, int64_t within) {
  int64_t at = 0, stride = 1;
  for (int d = part->rank - 1; d >= 0; within /= part->count[d], stride *= values->shape[d--])
    at += (part->start[d] + within % part->count[d]) * stride;
  return at;
}

/* Whichever thread comes first, the result is the same. */
static void merge(difference *all, const difference *some) {
  int64_t count = all->count + some->count;
  if (!all->count || some->largest > all->largest ||
      (some->largest == all->largest && some->at < all->at))
    *all = *some;
  all->count = count;
}

typedef struct {
  raw_comparison raw;
  /* While boxes differ, looking at their stored bytes first would only read them twice. */
  atomic_bool diverged;
} raw_shortcut;

/* All but the values. */
static value_pair value_pair_of(const comparison *pair) {
  value_pair both = {.numeric = is_numeric(&compared(pair, 0)->type),
                     .packed = either_is_packed(pair),
                     .allowed = pair->allowed};
  for (int side = 0; side < 2; side++) {
    both.types[side] = compared(pair, side)->type.type;
    both.sizes[side] = type_size(both.types[side]);
    both.encodings[side] = encoding_of(compared(pair, side));
  }
  const encoding *a = &both.encodings[0], *b = &both.encodings[1];
  both.alike =
      both.types[0] == both.types[1] &&
      (!both.packed || (a->scale == b->scale && a->offset == b->offset && a->wrap == b->wrap));
  both.bitwise = !pair->allowed.given && both.alike;
  return both;
}

static int compare_box(const box_task *work, failure *why) {
  comparison *pair = work->item->context;
  raw_shortcut *shortcut = work->shared;
  value_pair both = value_pair_of(pair);
  if (both.alike && !atomic_load(&shortcut->diverged) &&
      raw_compare_equal(&shortcut->raw, pair->variables, &work->box, work->spaces))
    return CAIRN_OK;
  const datafile_variable *lead = &work->item->file->variables[work->item->variable];
  for (int side = 0; side < 2; side++) {
    box part = box_in(compared(pair, side), lead, &work->box);
    TRY(datafile_read(pair->files[side], pair->variables[side], &part, &work->spaces[side],
                      &both.values[side], NULL, why));
  }
  int64_t count = shape_volume(work->box.rank, work->box.count);
  bool same = same_bits(&both, 0, count);
  atomic_store(&shortcut->diverged, !same);
  if (same) return CAIRN_OK;
  difference found = compare_values(&both, count);
  if (!found.count) return CAIRN_OK;
  found.at = place_in_variable(lead, &work->box, found.at);
  pthread_mutex_lock(work->lock);
  merge(&pair->found, &found);
  pthread_mutex_unlock(work->lock);
  return CAIRN_OK;
}

/* Whose boxes to follow. The wider type's fit both buffers, and a compressed file's spare it from
 * inflating a chunk twice. */
static int leading_side(const comparison *pair) {
  const datafile_variable *a = compared(pair, 0), *b = compared(pair, 1);
  int wider = type_size(b->type.type) - type_size(a->type.type);
  return wider ? wider > 0 : !variable_is_filtered(pair->files[0], pair->variables[0]);
}

int compare_all(comparison *pairs, int count, failure *why) {
  queued_variable *items = NEW(queued_variable, count);
  int used = 0;
  for (comparison *pair = pairs; pair < pairs + count; pair++) {
    int side = leading_side(pair);
    if (shapes_agree(pair) && types_comparable(pair))
      items[used++] = (queued_variable){pair->files[side], pair->variables[side], pair};
  }
  int code = CAIRN_OK;
  if (used) {
    raw_shortcut shortcut = {0};
    raw_compare_start(&shortcut.raw, pairs->files);
    code = read_in_parallel(items, used, pairs->files[pairs->files[0] == items->file], compare_box,
                            &shortcut, why);
    raw_compare_end(&shortcut.raw);
  }
  free(items);
  return code;
}
