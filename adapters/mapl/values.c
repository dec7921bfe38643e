#include "adapters/mapl/values.h"

#include "adapters/mapl/cube.h"
#include "common/values.h"

#include <stdio.h>
#include <string.h>

static bool is_named(const model_state *state, int d, const char *name) {
  return !strcmp(state->schema.dims[d].name, name);
}

/* MAPL reverses no other shape, not even with a fourth dimension. */
static bool is_reversible(const model_state *state, const field *values) {
  return values->rank == 3 && is_named(state, values->dims[1], "lat") &&
         is_named(state, values->dims[2], "lon") &&
         (is_named(state, values->dims[0], "lev") || is_named(state, values->dims[0], "edge"));
}

/* The part of the model's array that lies in band n, in the file's order of levels. */
static binding bind_field(const model_state *state, int b, int f, int n, const file_style *style) {
  const field *values = &state->schema.fields[f];
  const selection *block = state->blocks[b]->selections;
  binding bound = *state_binding(state, b, f);
  int64_t dense = 1, skipped = 0;
  for (int a = values->rank - 1; a >= 0; a--) {
    const selection *owned = &block[values->dims[a]];
    if (!bound.strided) bound.strides[a] = dense;
    dense *= owned->count;
    int64_t before = n * (values->shape[a] / style->cut.count) - owned->start;
    if (is_named(state, values->dims[a], "lat") && before > 0 && before < owned->count)
      skipped += before * bound.strides[a];
  }
  if (style->upward && is_reversible(state, values)) {
    skipped += (values->shape[0] - 1) * bound.strides[0];
    bound.strides[0] *= -1;
  }
  bound.strided = true;
  if (bound.first && dense) bound.first += skipped * type_size(values->type);
  return bound;
}

/* Each face's file numbers its rows as the whole cube does; each band's starts again at 1. */
static double *coordinate_values(const model_state *state, const cairn_state *block, int c, int n,
                                 file_cut cut) {
  const field *values = &block->of->schema.fields[c];
  if (!strcmp(values->name, "time")) return layout_of(state)->counting;
  int64_t before = cut.kind == BY_FACE && !strcmp(values->name, "lat") ? n * values->shape[0] : 0;
  return layout_of(state)->counting + 1 + before + block->selections[values->dims[0]].start;
}

static void fill_header(mapl_layout *layout, const cairn_clock *time) {
  cairn_clock now = time ? *time : (cairn_clock){0};
  int32_t header[2][6] = {{now.year, now.month, now.day, now.hour, now.minute, now.second},
                          {layout->cube.n, CUBE_FACES * layout->cube.n, layout->cube.levels}};
  memcpy(layout->header, header, sizeof header);
}

model_state *image_bind(model_state *state, int n, const file_style *style) {
  model_state *image = image_of(state, n);
  for (int b = 0; image != state && b < image->block_count; b++) {
    cairn_state *block = image->blocks[b];
    int first = layout_of(state)->first_field;
    for (int h = 0; h < layout_of(state)->header_fields; h++)
      block->bindings[h].first = (char *)layout_of(state)->header[h];
    for (int c = layout_of(state)->header_fields; c < first; c++)
      block->bindings[c].first = (char *)coordinate_values(state, block, c, n, style->cut);
    for (int f = 0; f < state->schema.field_count; f++)
      block->bindings[first + f] = bind_field(state, b, f, n, style);
  }
  return image;
}

/* The model's attributes passed the checks when it set them, and MAPL's are constants. */
static void put(model_state *image, int f, const char *name, cairn_type type, int64_t count,
                const void *values) {
  failure ignored;
  attributes_set(&image->attributes, &image->schema, f, name, type, count, values, &ignored);
}

static void put_text(model_state *image, int f, const char *name, const char *text) {
  put(image, f, name, CAIRN_TEXT, (int64_t)strlen(text), text);
}

static void describe_time(model_state *image, int c, const cairn_clock *now) {
  char units[sizeof(date_text) + 16] = "minutes";
  if (now && now->month)
    snprintf(units, sizeof units, "minutes since %s", date_format(now, ' ').text);
  put_text(image, c, "units", units);
}

static void describe_coordinate(model_state *image, int c, const file_style *style) {
  static const struct {
    const char *name, *units, *long_name;
    bool vertical;
  } axes[] = {{"lon", "degrees_east", "Longitude", false},
              {"lat", "degrees_north", "Latitude", false},
              {"lev", "layer", "sigma at layer midpoints", true},
              {"edge", "level", "sigma at layer edges", true}};
  int a = 0;
  while (a < LENGTH(axes) && strcmp(axes[a].name, image->schema.fields[c].name) != 0) a++;
  if (a == LENGTH(axes)) {
    describe_time(image, c, style->time);
    return;
  }
  put_text(image, c, "units", axes[a].units);
  put_text(image, c, "long_name", axes[a].long_name);
  if (!axes[a].vertical) return;
  put_text(image, c, "standard_name", "atmosphere_hybrid_sigma_pressure_coordinate");
  put_text(image, c, "positive", style->upward ? "up" : "down");
  put_text(image, c, "coordinate", "eta");
  put_text(image, c, "formulaTerms", "ap: ak b: bk ps: ps p0: p00");
}

static void describe_file(model_state *image, const cairn_cube *cube, int n, file_cut cut) {
  if (cube->stretch_factor != 0) {
    put(image, OF_FILE, "TARGET_LON", CAIRN_F32, 1, &cube->target_lon);
    put(image, OF_FILE, "TARGET_LAT", CAIRN_F32, 1, &cube->target_lat);
    put(image, OF_FILE, "STRETCH_FACTOR", CAIRN_F32, 1, &cube->stretch_factor);
  }
  if (cut.kind == BY_BAND) put(image, OF_FILE, "Split_Cubed_Sphere", CAIRN_I32, 1, &n);
  if (cut.kind == BY_FACE)
    put(image, OF_FILE, "Cubed_Sphere_Face_Index", CAIRN_I32, 1, &(int){n + 1});
}

/* A reader trusts this attribute, so a coordinate of the model's own gets it too. */
static void mark_upward(model_state *image, const char *coordinate) {
  int c = names_find(&image->schema.field_names, coordinate);
  if (c >= 0) put_text(image, c, "positive", "up");
}

model_state *image_fill(model_state *state, int n, const file_style *style) {
  model_state *image = image_bind(state, n, style);
  if (image == state) return image;
  fill_header(layout_of(state), style->time);
  if (!is_root(state->io)) return image;
  int first = layout_of(state)->first_field;
  attributes_free(&image->attributes);
  describe_file(image, &layout_of(state)->cube, n, style->cut);
  for (int c = layout_of(state)->header_fields; c < first; c++)
    describe_coordinate(image, c, style);
  for (int i = 0; i < state->attributes.count; i++) {
    const attribute *own = &state->attributes.items[i];
    put(image, own->field == OF_FILE ? OF_FILE : first + own->field, own->name, own->type,
        own->count, own->values);
  }
  if (style->upward) mark_upward(image, "lev");
  if (style->upward) mark_upward(image, "edge");
  return image;
}
