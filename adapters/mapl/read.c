#include "adapters/mapl/read.h"

#include "adapters/mapl/cube.h"
#include "adapters/mapl/header.h"
#include "adapters/mapl/values.h"
#include "client/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *cut_name(file_cut cut, const char *path, int n) {
  if (cut.kind == ONE_FILE) return text_copy(path ? path : "");
  return cut.kind == BY_FACE ? mapl_face_name(path, n + 1) : mapl_part_name(path, n);
}

/* Nine digits tell any two float32 values apart. */
static char *stretch_describe(stretch grid) {
  if (grid.factor == 0) return text_copy("unstretched");
  return text_format("stretched by %.9g towards latitude %.9g, longitude %.9g", grid.factor,
                     grid.lat, grid.lon);
}

static int check_stretch(model_state *state, const char *path, const mapl_header *file) {
  const cairn_cube *cube = &layout_of(state)->cube;
  stretch found = file->stretch, wanted = {0};
  if (grid_of(state) != ON_CUBE || !file->has_grid) return CAIRN_OK;
  if (cube->stretch_factor != 0)
    wanted = (stretch){cube->stretch_factor, cube->target_lat, cube->target_lon};
  if (found.factor == 0 && file->lower_case_factor != 1)
    return FAIL(&state->io->errors.call, CAIRN_ERR_MISMATCH,
                "%s has stretch_factor = %.9g, but MAPL reads only STRETCH_FACTOR, TARGET_LAT and "
                "TARGET_LON; `cairn convert` writes those, for a run with the same stretching. If "
                "the attribute is stale, remove it (ncatted -a stretch_factor,global,d,,)",
                path, file->lower_case_factor);
  if (found.factor == wanted.factor && found.lat == wanted.lat && found.lon == wanted.lon)
    return CAIRN_OK;
  char *theirs = stretch_describe(found), *ours = stretch_describe(wanted);
  failure_set(&state->io->errors.call, CAIRN_ERR_MISMATCH,
              "%s is %s, but the grid of the state \"%s\" is %s; use a restart for this grid, or "
              "correct STRETCH_FACTOR, TARGET_LAT and TARGET_LON",
              path, theirs, state->schema.name, ours);
  free(theirs);
  free(ours);
  return CAIRN_ERR_MISMATCH;
}

/* Otherwise a band of the right cube would be blamed on the grid. */
static int check_band_count(model_state *state, const char *path, file_cut cut,
                            const mapl_header *file) {
  int n = layout_of(state)->cube.n, rows = CUBE_FACES * n;
  if (cut.kind != BY_BAND || file->columns != n || file->rows <= 0 || rows % file->rows ||
      rows / file->rows == cut.count)
    return CAIRN_OK;
  int count = (int)(rows / file->rows);
  return FAIL(&state->io->errors.call, CAIRN_ERR_MISMATCH,
              "%s is one of %d split files, but NUM_READERS is %d; set NUM_READERS: %d", path,
              count, cut.count, count);
}

/* The ranks' cubes may differ, so they agree on the outcome. */
static int inspect(model_state *state, const char *path, int n, file_cut cut, mapl_header *file) {
  if (grid_of(state) == AS_DESCRIBED) return CAIRN_OK;
  TRY(mapl_header_read(state, path, file));
  if (!check_band_count(state, path, cut, file))
    check_stretch(state, path ? path : "the newest checkpoint set", file);
  image_bind(state, n, &(file_style){.cut = cut, .upward = file->upward});
  return call_agree(state->io, NULL);
}

int mapl_check_file_of_set(model_state *state) {
  if (grid_of(state) != ON_CUBE || !image_of(state, 0)->found) return CAIRN_OK;
  return inspect(state, NULL, 0, UNCUT, &(mapl_header){0});
}

void mapl_take_read(model_state *state) {
  const model_state *image = image_of(state, 0);
  if (image == state) return;
  state->found = image->found;
  int count = state->was_read_count = state->schema.field_count;
  free(state->was_read);
  state->was_read =
      duplicate(image->was_read + layout_of(state)->first_field, count * sizeof(bool));
}

/* MAPL numbers them from 0, and its o-server from 1. */
static int check_one_checkpoint(cairn_io *io, const named_read *files, const mapl_header *headers,
                                int n) {
  const mapl_header *first = headers, *own = &headers[n];
  if (!clocks_equal(&own->date, &first->date))
    return FAIL(&io->errors.call, CAIRN_ERR_MISMATCH,
                "%s has the date \"%s\", but %s has \"%s\"; use the split files of one checkpoint",
                files[n].path, date_format(&own->date, ' ').text, files->path,
                date_format(&first->date, ' ').text);
  if (own->band >= 0 && first->band >= 0 && own->band - first->band != n)
    return FAIL(&io->errors.call, CAIRN_ERR_MISMATCH,
                "%s is numbered %d, and %s is numbered %d; give each split file its own name",
                files[n].path, own->band, files->path, first->band);
  return CAIRN_OK;
}

/* A field that only some of the files hold would be partly restored. */
static int check_like_first(model_state *state, int n, const char *path) {
  const model_state *first = image_of(state, 0), *image = image_of(state, n);
  for (int f = 0; f < image->schema.field_count; f++)
    if (image->was_read[f] != first->was_read[f])
      return FAIL(&state->io->errors.call, CAIRN_ERR_MISMATCH,
                  "only one of %s and the first of its split files has the field \"%s\"; use the "
                  "files of one checkpoint",
                  path, image->schema.fields[f].name);
  return CAIRN_OK;
}

/* Users start from another date's restart on purpose, so that is no error. */
static void report_date(const cairn_io *io, const char *path, cairn_clock date,
                        const cairn_clock *now) {
  if (!is_root(io) || !now || !now->month || !date.month) return;
  date.step = now->step;
  if (!clocks_equal(&date, now))
    say("warning: %s is a restart for %s, but the model is at %s", path,
        date_format(&date, ' ').text, date_format(now, ' ').text);
}

/* Every file is checked before any array changes. */
static int read_files(model_state *state, named_read *files, file_cut cut, mapl_header *headers,
                      const char *remedy) {
  cairn_io *io = state->io;
  for (int n = 0; n < cut.count; n++) {
    TRY(inspect(state, files[n].path, n, cut, &headers[n]));
    if (n) TRY(check_one_checkpoint(io, files, headers, n));
    files[n].inspected = headers[n].version;
  }
  TRY(read_map_named(io, files, cut.count, remedy));
  for (int n = 1; n < cut.count; n++) TRY(check_like_first(state, n, files[n].path));
  model_state **images = grid_of(state) == AS_DESCRIBED ? &state : layout_of(state)->images;
  int code = read_values(io, images, cut.count);
  state->read_failed |= code != CAIRN_OK;
  return code;
}

int mapl_read(model_state *state, const char *path, file_cut cut, const cairn_clock *now,
              const char *remedy) {
  state->found = false;
  require_path(state->io, path);
  TRY(images_update(state, cut.count));
  named_read *files = NEW(named_read, cut.count);
  mapl_header *headers = NEW(mapl_header, cut.count);
  for (int n = 0; n < cut.count; n++)
    files[n] = (named_read){.state = image_of(state, n), .path = cut_name(cut, path, n)};
  int code = read_files(state, files, cut, headers, remedy);
  if (!code) report_date(state->io, files->path, headers->date, now);
  read_conclude(state);
  for (int n = 0; n < cut.count; n++) free((char *)files[n].path);
  free(headers);
  free(files);
  return code;
}
