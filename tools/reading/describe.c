#include "tools/reading/describe.h"

#include "adapters/mapl/cube.h"
#include "config/scan.h"
#include "tools/reading/numbers.h"
#include "tools/reading/stretching.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

void phrase_add(phrase *words, const char *format, ...) {
  size_t used = strlen(words->text);
  va_list args;
  va_start(args, format);
  vsnprintf(words->text + used, sizeof words->text - used, format, args);
  va_end(args);
}

/* Six levels of a square grid have the shape of a cube, so the faces must be named as such. */
int cube_rank(const datafile *file, const datafile_variable *values) {
  const int64_t *end = values->shape + values->rank;
  if (values->rank < 2 || end[-1] < 2) return 0;
  if (end[-2] == CUBE_FACES * end[-1]) return 2;
  if (values->rank < 3 || end[-3] != CUBE_FACES || end[-2] != end[-1]) return 0;
  const char *name = file->dims[values->dims[values->dim_count - 3]].name;
  return is_one_of(name, "nf face faces nface tile tiles ntiles") ? 3 : 0;
}

/* The shortest of the dimensions with these names, since a staggered one is one longer; or 0. */
static int64_t shortest_of(const datafile *file, const char *names) {
  int64_t length = 0;
  for (const datafile_dim *each = file->dims; each < file->dims + file->dim_count; each++)
    if (is_one_of(each->name, names) && (!length || each->length < length)) length = each->length;
  return length;
}

static void add_stretch(const datafile *file, phrase *words) {
  stretching found = stretching_of(file);
  if (found.state != UNSTRETCHED)
    phrase_add(words, " stretched by %g", found.values[STRETCH_FACTOR]);
}

phrase describe_stretch_fault(const datafile *file) {
  stretching found = stretching_of(file);
  phrase words = {""};
  if (found.state == STRETCH_MISSPELT)
    phrase_add(&words,
               "MAPL does not read the spelling stretch_factor = %g, target_latitude = %g, "
               "target_longitude = %g; `cairn convert` adds its " MAPL_STRETCH_LIST,
               found.values[STRETCH_FACTOR], found.values[TARGET_LAT], found.values[TARGET_LON]);
  if (found.state == STRETCH_INCOMPLETE)
    phrase_add(
        &words,
        "the stretch factor is %g, but MAPL takes the grid for unstretched unless it has all "
        "of " MAPL_STRETCH_LIST ", in that spelling; set them with ncatted",
        found.values[STRETCH_FACTOR]);
  return words;
}

phrase describe_grid(const datafile *file) {
  int64_t x = shortest_of(file, "lon longitude xdim"), y = shortest_of(file, "lat latitude ydim");
  int64_t across = shortest_of(file, "xaxis_1 xaxis_2"),
          along = shortest_of(file, "yaxis_1 yaxis_2");
  int64_t tiles = shortest_of(file, "tile"), levels = shortest_of(file, "lev level levels zaxis_1");
  phrase words = {""};
  if (x > 1 && (y == CUBE_FACES * x || (y == x && shortest_of(file, "nf") == CUBE_FACES))) {
    phrase_add(&words, "cubed sphere C%" PRId64, x);
    add_stretch(file, &words);
  } else if (x && y) {
    phrase_add(&words, "%" PRId64 " x %" PRId64 " (lat x lon)", y, x);
  } else if (across && along) {
    phrase_add(&words, "%" PRId64 " x %" PRId64 " on FMS's axes", along, across);
  } else if (tiles) {
    phrase_add(&words, "%" PRId64 " tiles", tiles);
  }
  if (levels) phrase_add(&words, "%s%" PRId64 " levels", *words.text ? ", " : "", levels);
  return words;
}

/* The last value of the time coordinate. */
int describe_time(const datafile *file, phrase *words, failure *why) {
  static const char since[] = " since ";
  *words = (phrase){""};
  for (int v = 0; v < file->variable_count && !*words->text; v++) {
    const datafile_variable *values = &file->variables[v];
    const char *units = attribute_text(&values->attributes, "units");
    if (!is_one_of(values->name, "time") || !units || !strstr(units, since)) continue;
    double elapsed;
    TRY(number_read(file, v, shape_volume(values->rank, values->shape) - 1, &elapsed, why));
    if (elapsed == 0)
      phrase_add(words, "%s", strstr(units, since) + strlen(since));
    else if (!isnan(elapsed))
      phrase_add(words, "%.15g %s", elapsed, units);
  }
  return CAIRN_OK;
}

phrase describe_shape(const datafile *file, const datafile_variable *values) {
  phrase words = {""};
  for (int d = 0; d < values->dim_count; d++)
    phrase_add(&words, "%s%" PRId64, d ? " x " : "", file->dims[values->dims[d]].length);
  return values->dim_count ? words : (phrase){"scalar"};
}

json_t *shape_json(const datafile *file, const datafile_variable *values) {
  json_t *lengths = json_array();
  for (int d = 0; d < values->dim_count; d++)
    json_array_append_new(lengths, json_integer(file->dims[values->dims[d]].length));
  return lengths;
}
