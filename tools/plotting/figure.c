#include "tools/plotting/figure.h"

#include "tools/reading/describe.h"

#include <dlfcn.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int choose_scale(picture *scene, const slice_range *range, const invocation *call,
                        failure *why) {
  bool low_given = option_given(call, "min"), high_given = option_given(call, "max");
  scene->logarithmic = option_given(call, "log");
  scene->diverging = option_given(call, "minus") && !scene->logarithmic;
  double low = scene->logarithmic ? range->least_positive : range->least, high = range->most;
  if (scene->diverging) high = MAX(-low, high), low = -high;
  TRY(option_real(call, "min", -INFINITY, &low, why));
  TRY(option_real(call, "max", -INFINITY, &high, why));
  if (scene->diverging && high_given && !low_given) low = -high;
  if (scene->diverging && low_given && !high_given) high = fabs(low);
  if (scene->logarithmic && !(low > 0 && isfinite(low)))
    return FAIL(why, CAIRN_ERR_USAGE, "--log needs values, and a --min, above 0");
  if ((low_given || high_given) && !(low < high && isfinite(low) && isfinite(high)))
    return FAIL(why, CAIRN_ERR_USAGE, "the scale would run from %g to %g; change --min or --max",
                low, high);
  if (!(low <= high)) low = high = 0;
  /* A constant field gets the middle of a bar. */
  double spread = low < high ? 0 : low != 0 ? fabs(low) / 2 : 1;
  scene->low = MAX(low - spread, -DBL_MAX);
  scene->high = MIN(high + spread, DBL_MAX);
  return CAIRN_OK;
}

static phrase make_title(const slice *level) {
  const datafile_variable *values = compared(&level->fields, 0);
  const char *long_name = attribute_text(&values->attributes, "long_name");
  const char *units = attribute_text(&values->attributes, "units");
  phrase words = {""};
  phrase_add(&words, "%.60s", values->name);
  if (long_name && strcmp(long_name, values->name)) phrase_add(&words, ": %.60s", long_name);
  if (units && *units) phrase_add(&words, " (%.30s)", units);
  for (int d = 0; d < values->rank - level->plane_rank; d++)
    if (values->shape[d] > 1)
      phrase_add(&words, ", %.30s=%" PRId64, slice_dim_name(level, d), level->index[d]);
  return words;
}

static void add_path(phrase *words, const char *before, const char *path) {
  size_t length = strlen(path), shown = MIN(length, 44);
  phrase_add(words, "%s%s%s", before, shown < length ? "..." : "", path + length - shown);
}

static phrase make_subtitle(const invocation *call, const slice_range *range) {
  phrase words = {""};
  add_path(&words, "", call->operands[0]);
  if (option_given(call, "minus")) add_path(&words, " minus ", option_text(call, "minus"));
  if (range->count) phrase_add(&words, ", from %.6g to %.6g", range->least, range->most);
  if (range->missing) phrase_add(&words, ", %" PRId64 " missing (grey)", range->missing);
  if (range->not_finite)
    phrase_add(&words, ", %" PRId64 " NaN or infinite (magenta)", range->not_finite);
  return words;
}

/* More than libgd and the libraries that it needs take. dlopen does not say why it failed. */
#define PAINTER_BYTES (128 * MIB)

/* The module lies at a fixed path from the program, in the build and once installed. */
static int load_painter(painter **out, failure *why) {
  char *program = realpath("/proc/self/exe", NULL);
  if (!program) return FAIL_ERRNO(why, "cannot find this program through /proc/self/exe");
  char *directory = path_parent(program), *path = path_join(directory, CAIRN_PAINTER);
  void *module = dlopen(path, RTLD_LAZY);
  painter *const *found = module ? dlsym(module, PAINTER_SYMBOL) : NULL;
  free(path);
  free(directory);
  free(program);
  if (!found && !memory_is_free(PAINTER_BYTES)) return FAIL_ERRNO(why, "cannot load libgd");
  if (!found) return FAIL(why, CAIRN_ERR_IO, "cannot plot: %s; check the installation", dlerror());
  *out = *found;
  return CAIRN_OK;
}

/* In memory first, because libgd has its own words for a full disk. */
static int write_png(const picture *scene, const char *path, failure *why) {
  painter *paint;
  TRY(load_painter(&paint, why));
  char *bytes = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&bytes, &size);
  bool painted = stream && paint(scene, stream);
  if (stream) painted &= !fclose(stream) && size;
  int code = painted ? in_file(path, file_store(path, bytes, (int64_t)size, why), why)
                     : FAIL(why, CAIRN_ERR_MEMORY, "out of memory");
  free(bytes);
  return code;
}

int figure_draw(const slice *level, const invocation *call, const char *temporary, failure *why) {
  picture scene = {0};
  slice_range range;
  int code = slice_read(level, &scene, &range, why);
  phrase title = make_title(level), subtitle = make_subtitle(call, &range);
  scene.title = title.text;
  scene.subtitle = subtitle.text;
  if (!code) code = choose_scale(&scene, &range, call, why);
  if (!code) code = write_png(&scene, temporary, why);
  free(scene.cells);
  return code;
}
