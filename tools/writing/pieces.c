/* Finds the pieces of a file, and where each belongs. */
#include "tools/writing/pieces.h"

#include "common/values.h"
#include "config/scan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- By name ---- */

typedef struct {
  const char *stem;
  char joint;
  word_list *found;
} search;

/* Listing finds those after a gap too, so that the gap is noticed. */
static void take_if_numbered(const char *name, void *context) {
  const search *wanted = context;
  size_t length = strlen(basename(wanted->stem));
  if (strncmp(name, basename(wanted->stem), length) != 0 || name[length] != wanted->joint) return;
  size_t digits = strspn(name + length + 1, DIGITS);
  if (!name[length + 1 + digits] && digits >= (wanted->joint == '.' ? 4 : 1))
    *APPEND_POINTER(wanted->found->items, wanted->found->count) =
        text_format("%s%s", wanted->stem, name + length);
}

static void find_faces(const char *stem, word_list *out) {
  for (int face = 1; face <= CUBE_FACES; face++) {
    char *name = mapl_face_name(stem, face);
    if (path_exists(name))
      *APPEND_POINTER(out->items, out->count) = name;
    else
      free(name);
  }
}

/* Two kinds of piece under one name are two files, and only the user knows which is meant. */
static int find_by_stem(const char *stem, word_list *out, failure *why) {
  char *directory = path_parent(stem);
  int code = directory_list(directory, take_if_numbered, &(search){stem, '.', out}, why);
  int of_fms = out->count;
  if (!code) code = directory_list(directory, take_if_numbered, &(search){stem, '_', out}, why);
  int numbered = out->count;
  free(directory);
  find_faces(stem, out);
  int first_kind = of_fms ? of_fms : numbered;
  if (code || !first_kind || first_kind == out->count) return code;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s has two kinds of piece, such as %s and %s; list the ones to join", stem,
              out->items[0], out->items[first_kind]);
}

int pieces_find(char *const *given, int count, word_list *out, failure *why) {
  *out = (word_list){0};
  if (count == 1) TRY(find_by_stem(*given, out, why));
  if (out->count) return CAIRN_OK;
  for (int n = 0; n < count; n++) *APPEND_POINTER(out->items, out->count) = text_copy(given[n]);
  return CAIRN_OK;
}

/* ---- By content ---- */

static const datafile *file_of(const file_piece *part) { return &part->from.input.file; }

static bool read_integers(const attribute_list *list, const char *name, int count, int64_t *out) {
  const datafile_attribute *item = attribute_find(list, name);
  if (!item || !item->type.plain || item->type.type == CAIRN_TEXT || item->count != count)
    return false;
  memcpy(out, item->values, (size_t)count * item->type.size);
  bool small = values_convert((char *)out, count, item->type.type, CAIRN_I64);
  for (int n = 0; n < count; n++) small &= INT32_MIN <= out[n] && out[n] <= INT32_MAX;
  return small;
}

static bool read_range(const datafile *file, int dim, int64_t *range) {
  int c = datafile_coordinate(file, dim);
  return c >= 0 && read_integers(&file->variables[c].attributes, RANGE_ATTRIBUTE, 4, range);
}

/* Older files of faces have their number only in their name. Returns -1 if there is none. */
static int64_t number_of(const datafile *file, bool is_fms) {
  const attribute_list *own = &file->groups->attributes;
  const char *name = basename(file->path), *face = strstr(name, "_face_"),
             *dot = strrchr(name, '.');
  int64_t number;
  if (is_fms) return dot ? strtol(dot + 1, NULL, 10) : 0;
  if (read_integers(own, BAND_ATTRIBUTE, 1, &number) ||
      read_integers(own, FACE_ATTRIBUTE, 1, &number))
    return number;
  return face ? strtol(face + strlen("_face_"), NULL, 10) : -1;
}

static int by_number(const void *a, const void *b) {
  const file_piece *x = a, *y = b;
  return (x->number > y->number) - (x->number < y->number);
}

static int refuse_mismatch(const piece_set *all, const file_piece *part, int dim, failure *why) {
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s differs from %s in its dimension \"%s\"; give the pieces of one file",
              file_of(part)->path, file_of(all->pieces)->path,
              file_of(all->pieces)->dims[dim].name);
}

static int place_piece(const piece_set *all, int n, int lat, failure *why) {
  file_piece *part = &all->pieces[n];
  const datafile *first = file_of(all->pieces), *file = file_of(part);
  part->ranges = NEW(index_range, first->dim_count);
  for (int d = 0; d < first->dim_count; d++) {
    int own = d < file->dim_count && !strcmp(file->dims[d].name, first->dims[d].name)
                  ? d
                  : datafile_find_dim(file, first->dims[d].name);
    if (own < 0) return refuse_mismatch(all, part, d, why);
    int64_t length = file->dims[own].length, range[4] = {1, length, 1, length};
    if (all->is_fms) read_range(file, own, range);
    if (d == lat)
      memcpy(range, (int64_t[]){1, all->count * length, n * length + 1, (n + 1) * length},
             sizeof range);
    if (!n) all->lengths[d] = range[1] - range[0] + 1;
    if (range[1] - range[0] + 1 != all->lengths[d]) return refuse_mismatch(all, part, d, why);
    if (range[3] - range[2] + 1 != length || range[2] < range[0] || range[3] > range[1])
      return FAIL(why, CAIRN_ERR_MISMATCH,
                  "%s: \"%s:" RANGE_ATTRIBUTE
                  "\" does not fit its axis; use the piece as FMS wrote it",
                  file->path, first->dims[d].name);
    part->ranges[d] = (index_range){range[2] - range[0], length};
  }
  return CAIRN_OK;
}

static int check_bands(const piece_set *all, int lat, failure *why) {
  const datafile *first = file_of(all->pieces);
  int lon = datafile_find_dim(first, "lon");
  /* One that has no number has been sorted first. */
  if (all->pieces->number < 0 || lat < 0 || lon < 0)
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s is not a piece: it has no \"" BAND_ATTRIBUTE "\", \"" FACE_ATTRIBUTE
                "\" or \"" RANGE_ATTRIBUTE
                "\"; give only the numbered pieces that MAPL or FMS wrote",
                first->path);
  for (int n = 1; n < all->count; n++)
    if (all->pieces[n].number != all->pieces[n - 1].number + 1)
      return FAIL(why, CAIRN_ERR_MISMATCH,
                  "%s does not follow %s; give each piece of one file once",
                  file_of(&all->pieces[n])->path, file_of(&all->pieces[n - 1])->path);
  int64_t rows = all->count * first->dims[lat].length, whole = CUBE_FACES * first->dims[lon].length;
  if (rows == whole) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: the %d pieces have %" PRId64 " rows, and the cube %" PRId64
              "; give each piece of one file once, and then the output",
              first->path, all->count, rows, whole);
}

/* Along each dimension, neighbours share at most an edge. */
static bool overlap(const file_piece *a, const file_piece *b, int dim_count) {
  for (int d = 0; d < dim_count; d++) {
    const index_range *x = &a->ranges[d], *y = &b->ranges[d];
    if (x->start != y->start &&
        MIN(x->start + x->count, y->start + y->count) - MAX(x->start, y->start) <= 1)
      return false;
  }
  return true;
}

static bool follows(const file_piece *a, const file_piece *b, int d) {
  return b->ranges[d].start > a->ranges[d].start &&
         b->ranges[d].start <= a->ranges[d].start + a->ranges[d].count;
}

/* The pieces are a grid. It is whole if its rows and columns span their axes, and it has as many
 * pieces as those make. Dimensions that every piece starts alike are one direction. */
static bool covers_all(const piece_set *all, int dim_count) {
  const file_piece *end = all->pieces + all->count;
  double expected = 1;
  for (int d = 0; d < dim_count; d++) {
    const file_piece *at = all->pieces;
    while (at < end && at->ranges[d].start) at++;
    int steps = 1;
    for (; at < end && at->ranges[d].start + at->ranges[d].count < all->lengths[d]; steps++) {
      const file_piece *before = at;
      for (at = all->pieces; at < end && !follows(before, at, d);) at++;
    }
    if (at == end) return false;
    bool repeats = false;
    for (int e = 0; !repeats && e < d; e++) {
      repeats = true;
      for (at = all->pieces; at < end; at++) repeats &= at->ranges[d].start == at->ranges[e].start;
    }
    expected *= repeats ? 1 : steps;
  }
  return all->count >= expected;
}

static int check_domains(piece_set *all, bool allow_missing, failure *why) {
  const datafile *first = file_of(all->pieces);
  for (const file_piece *a = all->pieces; a < all->pieces + all->count; a++)
    for (const file_piece *b = all->pieces; b < a; b++)
      if (overlap(a, b, first->dim_count))
        return FAIL(why, CAIRN_ERR_MISMATCH, "%s overlaps %s; give each piece of one file once",
                    file_of(a)->path, file_of(b)->path);
  int64_t written = 0;
  read_integers(&first->groups->attributes, COUNT_ATTRIBUTE, 1, &written);
  all->has_holes = all->count < written || !covers_all(all, first->dim_count);
  if (!all->has_holes || allow_missing) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s: the %d pieces leave a hole; give them all, and then the output, or for a masked "
              "domain, --allow-missing",
              first->path, all->count);
}

int pieces_arrange(piece_set *all, bool allow_missing, failure *why) {
  for (int d = 0; d < file_of(all->pieces)->dim_count; d++)
    all->is_fms |= read_range(file_of(all->pieces), d, (int64_t[4]){0});
  for (int n = 0; n < all->count; n++)
    all->pieces[n].number = number_of(file_of(&all->pieces[n]), all->is_fms);
  qsort(all->pieces, all->count, sizeof(file_piece), by_number);
  int lat = all->is_fms ? -1 : datafile_find_dim(file_of(all->pieces), "lat");
  all->lengths = NEW(int64_t, file_of(all->pieces)->dim_count);
  if (!all->is_fms) TRY(check_bands(all, lat, why));
  for (int n = 0; n < all->count; n++) TRY(place_piece(all, n, lat, why));
  return all->is_fms ? check_domains(all, allow_missing, why) : CAIRN_OK;
}
