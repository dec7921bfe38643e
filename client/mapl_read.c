/* Reading by MAPL's rules: the stretching must be the run's, and levels may be upside down. */
#include "client/mapl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *cut_name(file_cut cut, const char *path, int n) {
  if (cut.kind == ONE_FILE) return text_copy(path ? path : "");
  return cut.kind == BY_FACE ? mapl_face_name(path, n + 1) : mapl_part_name(path, n);
}

/* Stores up to size bytes. After an error, which all ranks share, there is nothing. */
static bool has_attribute(component *state, const char *path, question asked, void *values,
                          size_t size) {
  if (state->io->why.code) return false;
  blob answer;
  int64_t count = ask_file(state, path, &asked, &answer);
  if (count > 0)
    blob_get(&answer, values, asked.type == CAIRN_TEXT ? MIN((size_t)count, size) : size);
  blob_free(&answer);
  return count > 0;
}

typedef struct {
  float factor, lat, lon; /* all 0 if unstretched */
} stretch;

static stretch stretch_in_file(component *state, const char *path) {
  const char *names[] = {"STRETCH_FACTOR", "TARGET_LAT", "TARGET_LON"};
  float values[LENGTH(names)];
  for (int i = 0; i < LENGTH(names); i++) {
    question asked = {.field = "", .name = names[i], .type = CAIRN_F32};
    if (!has_attribute(state, path, asked, &values[i], sizeof *values)) return (stretch){0};
  }
  return (stretch){values[0], values[1], values[2]};
}

/* Nine digits tell any two float32 values apart. */
static char *stretch_describe(stretch grid) {
  if (grid.factor == 0) return text_copy("unstretched");
  return text_format("stretched by %.9g towards latitude %.9g, longitude %.9g", grid.factor,
                     grid.lat, grid.lon);
}

static int check_stretch(component *state, const char *path) {
  cairn_io *io = state->io;
  const cairn_cube *cube = &state->mapl->cube;
  stretch found = stretch_in_file(state, path), wanted = {0};
  if (io->why.code) return io->why.code;
  if (cube->stretch_factor != 0)
    wanted = (stretch){cube->stretch_factor, cube->target_lat, cube->target_lon};
  if (found.factor != wanted.factor || found.lat != wanted.lat || found.lon != wanted.lon) {
    char *theirs = stretch_describe(found), *ours = stretch_describe(wanted);
    failure_set(&io->why, CAIRN_ERR_MISMATCH,
                "%s is %s, but the grid of the state \"%s\" is %s; use a restart for this grid, or "
                "correct STRETCH_FACTOR, TARGET_LAT and TARGET_LON",
                path ? path : "the newest checkpoint set", theirs, state->schema.name, ours);
    free(theirs);
    free(ours);
  }
  return call_agree(io, NULL);
}

/* MAPL looks at the coordinates in alphabetical order, and believes the first that says. */
static bool is_upward(component *state, const char *path) {
  const char *coordinates[] = {"edge", "lev"};
  char positive[8] = "";
  for (int c = 0; c < LENGTH(coordinates); c++) {
    question asked = {.field = coordinates[c], .name = "positive", .type = CAIRN_TEXT};
    if (has_attribute(state, path, asked, positive, sizeof positive - 1)) break;
  }
  return !strncmp(positive, "up", 2) && !positive[2 + strspn(positive + 2, " ")];
}

int mapl_inspect(component *state, const char *path, file_style *style) {
  cairn_io *io = state->io;
  if (layout_of(state) != ON_CUBE) return CAIRN_OK;
  blob answer;
  int64_t columns =
      ask_file(state, path, &(question){.of_length = true, .field = "", .name = "lon"}, &answer);
  blob_free(&answer);
  if (columns < 0) return io->why.code; /* there is no file, or it has no grid */
  TRY(check_stretch(state, path));
  style->upward = is_upward(state, path);
  return io->why.code;
}

void image_report(component *state, int n) {
  const component *image = image_of(state, n);
  if (image == state) return;
  int count = state->was_read_count = state->schema.field_count;
  state->found = image->found;
  free(state->was_read);
  state->was_read = duplicate(image->was_read + state->mapl->first_field, count * sizeof(bool));
}

/* A field that only some of the files hold would be partly restored. */
static int check_like_first(component *state, int n, const char *path) {
  const component *first = image_of(state, 0), *image = image_of(state, n);
  for (int f = 0; f < image->schema.field_count; f++)
    if (image->was_read[f] != first->was_read[f])
      return FAIL(&state->io->why, CAIRN_ERR_MISMATCH,
                  "only one of %s and the first of its split files has the field \"%s\"; use the "
                  "files of one checkpoint",
                  path, image->schema.fields[f].name);
  return CAIRN_OK;
}

static int read_part(component *state, const char *path, int n, file_style *style) {
  TRY(mapl_inspect(state, path, style));
  TRY(read_named(image_bind(state, n, style), path));
  return check_like_first(state, n, path);
}

int mapl_read(component *state, const char *path, file_cut cut) {
  state->found = false;
  require_path(state->io, path);
  int code = images_make(state, cut.count);
  for (int n = 0; !code && n < cut.count; n++) {
    char *name = cut_name(cut, path, n);
    code = read_part(state, name, n, &(file_style){.cut = cut});
    free(name);
  }
  if (!code) image_report(state, 0);
  return code;
}
