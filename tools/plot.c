/* cairn plot: finds the field and the level to draw. */
#include "config/scan.h"
#include "tools/frame/field_filter.h"
#include "tools/frame/output.h"
#include "tools/frame/overwrite.h"
#include "tools/frame/report.h"
#include "tools/plotting/figure.h"
#include "tools/reading/describe.h"
#include "tools/reading/numbers.h"
#include "tools/reading/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In a set, the field's state must be the only one that has it. */
static int choose_target_file(const target *found, const char *field, const target_file **out,
                              failure *why) {
  *out = found->whole ? NULL : found->files;
  for (const target_file *one = found->files; found->whole && one < found->files + found->count;
       one++)
    for (int f = 0; f < one->listed->field_count; f++) {
      if (strcmp(one->listed->fields[f].name, field)) continue;
      if (*out)
        return FAIL(why, CAIRN_ERR_USAGE, "both %s and %s have \"%s\"; name one of those files",
                    (*out)->path, one->path, field);
      *out = one;
    }
  return *out ? CAIRN_OK : refuse_field(found->set, field, why);
}

static int open_field(datafile *file, int *variable, const char *path, const invocation *call,
                      const char *picture_path, failure *why) {
  const char *field = call->operands[1];
  target found;
  const target_file *one;
  int code = target_find(&found, path, why);
  for (int n = 0; !code && n < found.count; n++)
    code = check_not_input(picture_path, found.files[n].path, why);
  if (!code) code = choose_target_file(&found, field, &one, why);
  if (!code)
    code = target_file_open_checked(file, &found, one,
                                    (datafile_options){.layout = option_text(call, "layout")}, why);
  target_free(&found);
  TRY(code);
  if ((*variable = datafile_find(file, field)) < 0) return refuse_field(path, field, why);
  const datafile_variable *values = &file->variables[*variable];
  if (is_numeric(&values->type) && values->rank >= 2 && values->rank == values->dim_count &&
      variable_bytes(values))
    return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s: field \"%s\" is %s, %s; a plot needs numbers, in 2 to %d dimensions", path,
              field, values->type.name, describe_shape(file, values).text, MAX_DIMS);
}

static int set_index(slice *level, int d, const char *text, failure *why) {
  int64_t length = compared(&level->fields, 0)->shape[d];
  char *end;
  int64_t index = strtoll(text, &end, 10);
  if (end == text || *end || index < -length || index >= length)
    return FAIL(why, CAIRN_ERR_USAGE,
                "%s has no index \"%s\"; give 0 to %" PRId64 ", or -1 for the last",
                slice_dim_name(level, d), text, length - 1);
  level->index[d] = index < 0 ? index + length : index;
  return CAIRN_OK;
}

static int set_named_index(slice *level, int outer, char *word, failure *why) {
  const char *name = strsep(&word, "=");
  for (int d = 0; word && d < outer; d++)
    if (!strcmp(name, slice_dim_name(level, d))) return set_index(level, d, word, why);
  return FAIL(
      why, CAIRN_ERR_USAGE,
      "--at takes DIMENSION=INDEX, for a dimension of \"%s\" before its last %d; not \"%s\"",
      compared(&level->fields, 0)->name, level->plane_rank, name);
}

static int choose_level(slice *level, const invocation *call, failure *why) {
  const datafile_variable *values = compared(&level->fields, 0);
  level->plane_rank = MAX(cube_rank(level->fields.files[0], values), 2);
  int outer = values->rank - level->plane_rank;
  const char *text = option_text(call, "level");
  if (text && outer) TRY(set_index(level, outer - 1, text, why));
  if (text && !outer && !is_one_of(text, "0 -1"))
    return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\" has no levels; leave out --level",
                values->name);
  word_list words = option_words(call, "at");
  int code = CAIRN_OK;
  for (int n = 0; !code && n < words.count; n++)
    code = set_named_index(level, outer, words.items[n], why);
  word_list_free(&words);
  return code;
}

/* Reanalyses often run from north to south. */
static int find_direction(slice *level, failure *why) {
  const datafile *file = level->fields.files[0];
  int v = datafile_find(file, slice_dim_name(level, compared(&level->fields, 0)->rank - 2));
  if (v < 0) return CAIRN_OK;
  double rows[2];
  for (int n = 0; n < LENGTH(rows); n++) TRY(number_read(file, v, n, &rows[n], why));
  level->descending = rows[0] > rows[1];
  return CAIRN_OK;
}

static int plot(datafile files[2], const invocation *call, const char *path, failure *why) {
  const char *other = option_text(call, "minus");
  slice level = {.fields.files = {files, other ? files + 1 : NULL}};
  comparison *fields = &level.fields;
  TRY(check_not_description(call, path, why));
  TRY(open_field(&files[0], &fields->variables[0], call->operands[0], call, path, why));
  if (other) TRY(open_field(&files[1], &fields->variables[1], other, call, path, why));
  if (other && !shapes_agree(fields))
    return FAIL(why, CAIRN_ERR_MISMATCH, "field \"%s\" is %s in %s, but %s in %s",
                call->operands[1], describe_shape(files, compared(fields, 0)).text, files[0].path,
                describe_shape(files + 1, compared(fields, 1)).text, files[1].path);
  TRY(choose_level(&level, call, why));
  TRY(find_direction(&level, why));
  output out = {.force = option_given(call, "force")};
  const char *temporary;
  int code = output_add(&out, path, &temporary, why);
  return output_finish(&out, code ? code : figure_draw(&level, call, temporary, why), why);
}

static status run(const invocation *call) {
  const char *named = option_text(call, "output");
  char *path = named ? text_copy(named) : text_format("%s.png", basename(call->operands[1]));
  datafile files[2] = {0};
  failure why;
  int code = plot(files, call, path, &why);
  if (!code) tell(call, "%s\n", path);
  datafile_close(&files[0]);
  datafile_close(&files[1]);
  free(path);
  return code ? complain(&why) : SOUND;
}

const subcommand plot_command = {
    .name = "plot",
    .operands = "PATH FIELD",
    .least = 2,
    .most = 2,
    .summary = "draw one level of a field, or of a difference, as a PNG",
    .details =
        "It draws the field's last two dimensions, and unfolds a cubed sphere. Indices count "
        "from 0, as in diff's report, and -1 is the last. It prints the picture's name.",
    .options =
        (const option[]){{"level", "INDEX",
                          "the index in the dimension just before those drawn; 0 by default", NULL},
                         {"at", "DIM=INDEX", "the index in any dimension, by its name", NULL},
                         {"minus", "PATH", "subtract the same field of this file or set", NULL},
                         {"min", "X", "the foot of the colour bar", NULL},
                         {"max", "X", "the head of the colour bar", NULL},
                         {"log", NULL, "use a logarithmic scale", NULL},
                         {"output", "FILE", "where to write; FIELD.png by default", NULL},
                         FORCE_OPTION,
                         LAYOUT_OPTION,
                         {0}},
    .examples =
        (const example[]){
            {"restart.nc4 SPC_O3 --level -1", "Draw the last level in SPC_O3.png."},
            {"a/latest T --minus b/latest --output change.png", "See where two runs part."},
            {0}},
    .run = run,
};
