/* Describes a state's images: MAPL's dimensions in MAPL's order, its coordinates, and the model's
 * fields under MAPL's names. */
#include "adapters/mapl/image.h"

#include "client/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A dimension's place in the file. The model's other dimensions follow these, by rising length. */
enum { UNUSED = -1, LON, LAT, LEV, EDGE, TILE, SUBTILE, FIRST_UNKNOWN };
static const char *const KNOWN[] = {"lon", "lat", "lev", "edge", "tile", "subtile"};

typedef struct {
  const model_state *source;
  int *places; /* by the source's dimension */
  int place_count;
  int band, band_count;
} image_plan;

typedef struct {
  char text[32];
} dim_name;

static dim_name name_of(int place) {
  dim_name name;
  if (place < FIRST_UNKNOWN)
    strcpy(name.text, KNOWN[place]);
  else
    snprintf(name.text, sizeof name.text, "unknown_dim%d", place - FIRST_UNKNOWN + 1);
  return name;
}

/* The shortest of the dimensions that are used and still have no place, or -1. */
static int shortest_left(const schema *the_schema, const bool *used, const int *places) {
  int shortest = -1;
  for (int d = 0; d < the_schema->dim_count; d++)
    if (used[d] && places[d] == UNUSED &&
        (shortest < 0 || the_schema->dims[d].length < the_schema->dims[shortest].length))
      shortest = d;
  return shortest;
}

static void place_dims(image_plan *out) {
  const schema *the_schema = &out->source->schema;
  bool *used = NEW(bool, the_schema->dim_count);
  for (int f = 0; f < the_schema->field_count; f++)
    for (int d = 0; d < the_schema->fields[f].rank; d++) used[the_schema->fields[f].dims[d]] = true;
  out->places = NEW(int, the_schema->dim_count);
  for (int d = 0; d < the_schema->dim_count; d++) out->places[d] = UNUSED;
  for (int place = 0; place < FIRST_UNKNOWN; place++) {
    int d = names_find(&the_schema->dim_names, KNOWN[place]);
    if (d >= 0 && used[d]) out->places[d] = place;
  }
  out->place_count = FIRST_UNKNOWN;
  for (int d, last = -1; (d = shortest_left(the_schema, used, out->places)) >= 0; last = d) {
    out->place_count += last < 0 || the_schema->dims[d].length != the_schema->dims[last].length;
    out->places[d] = out->place_count - 1;
  }
  free(used);
}

static int dim_at(const image_plan *plan, int place) {
  for (int d = 0; d < plan->source->schema.dim_count; d++)
    if (plan->places[d] == place) return d;
  return -1;
}

static int check_dims(const image_plan *plan, const cairn_state *block, failure *why) {
  const schema *the_schema = &plan->source->schema;
  for (int d = 0; d < the_schema->dim_count; d++) {
    const selection *owned = &block->selections[d];
    int place = plan->places[d];
    bool fits = place == LON || place == LAT
                    ? !owned->global && !owned->local
                    : selection_spread(owned, &the_schema->dims[d]) == WHOLE_EVERYWHERE;
    if (fits || place == TILE || (place == UNUSED && the_schema->dims[d].rank == 1)) continue;
    return FAIL(why, CAIRN_ERR_LAYOUT,
                "dimension \"%s\": in MAPL's layout a rank has ranges of \"lon\" and \"lat\", or a "
                "list of tiles, and all of any other dimension",
                the_schema->dims[d].name);
  }
  return CAIRN_OK;
}

static void add_list(cairn_state *to, const dim *of, const selection *owned) {
  int64_t *list = NEW(int64_t, owned->count);
  for (int64_t i = 0; i < owned->count; i++)
    list[owned->local ? owned->local[i] : i] = selection_index(owned, i);
  cairn_add_indexed_dim(to, of->name, of->length, list, owned->count);
  free(list);
}

static void add_dims(const image_plan *plan, const cairn_state *from, cairn_state *to) {
  for (int place = 0; place < plan->place_count; place++) {
    int d = dim_at(plan, place);
    if (d < 0) continue;
    const dim *of = &plan->source->schema.dims[d];
    const selection *owned = &from->selections[d];
    int64_t length = place == LAT ? of->length / plan->band_count : of->length;
    int64_t start = owned->start - (place == LAT ? plan->band * length : 0);
    int64_t first = MAX(start, 0), end = MIN(start + owned->count, length);
    if (place == TILE)
      add_list(to, of, owned);
    else
      cairn_add_dim(to, name_of(place).text, length, first, MAX(end - first, 0));
    cairn_mark_dim(to, name_of(place).text, of->marks);
  }
  cairn_add_dim(to, "time", 1, 0, 1);
}

static bool has_header(const model_state *state) {
  mapl_state_keys keys;
  return !mapl_find_state(state->io->settings, state->schema.name, &keys, &(failure){0}) &&
         keys.header;
}

static void add_header_record(cairn_state *to, const char *name, const char *dim, int length) {
  cairn_add_dim(to, dim, length, 0, length);
  cairn_add_field(to, name, CAIRN_I32, dim, NULL);
  cairn_mark_field(to, name, CAIRN_WRITE_ONLY);
}

/* The model's own field of the same name stands in for one. */
static void add_coordinates(const image_plan *plan, cairn_state *to) {
  const char *const names[] = {"lon", "lat", "lev", "edge", "time"};
  for (int c = 0; c < LENGTH(names); c++) {
    if (names_find(&to->of->schema.dim_names, names[c]) < 0 ||
        names_find(&plan->source->schema.field_names, names[c]) >= 0)
      continue;
    cairn_add_field(to, names[c], CAIRN_F64, names[c], NULL);
    cairn_mark_field(to, names[c], CAIRN_WRITE_ONLY);
  }
}

static void add_field(const image_plan *plan, const field *values, cairn_state *to) {
  char dims[MAX_DIMS * sizeof(dim_name)] = "", *end = dims;
  for (int d = 0; d < values->rank; d++)
    end = stpcpy(stpcpy(end, name_of(plan->places[values->dims[d]]).text), " ");
  const char *joint = strstr(values->name, "::"), *name = joint ? joint + 2 : values->name;
  cairn_add_field(to, name, values->type, dims, NULL);
  cairn_mark_field(to, name, values->marks);
  if (values->may_have_holes) cairn_allow_holes(to, name, &values->hole_value);
}

/* Errors are left in io->errors.local, like the model's own. */
static model_state *make_image(const image_plan *plan, int number) {
  const model_state *source = plan->source;
  model_state *image = state_new(source->io, source->schema.name, number);
  image->schema.optional = source->schema.optional;
  image->schema.storage = source->schema.storage;
  for (int b = 0; b < source->block_count; b++) {
    cairn_state *to = image->blocks[0];
    if (b) cairn_add_block(to, &to);
    add_dims(plan, source->blocks[b], to);
    if (layout_of(source)->header_fields) {
      add_header_record(to, "header_date", "header_date_items", 6);
      add_header_record(to, "header_grid", "header_grid_items", 5);
    }
    add_coordinates(plan, to);
    if (!b) layout_of(source)->first_field = image->schema.field_count;
    for (int f = 0; f < source->schema.field_count; f++)
      add_field(plan, &source->schema.fields[f], to);
  }
  return image;
}

static void count_up(model_state *state) {
  int64_t longest = 0;
  for (int place = LON; place <= EDGE; place++) {
    int d = names_find(&state->schema.dim_names, KNOWN[place]);
    if (d >= 0) longest = MAX(longest, state->schema.dims[d].length);
  }
  layout_of(state)->counting = NEW(double, longest + 1);
  for (int64_t i = 0; i <= longest; i++) layout_of(state)->counting[i] = (double)i;
}

static void make_images(model_state *state, int count) {
  cairn_io *io = state->io;
  mapl_layout *layout = layout_of(state);
  image_plan plan = {.source = state, .band_count = count};
  failure why;
  place_dims(&plan);
  layout->header_fields = has_header(state) ? LENGTH(layout->header) : 0;
  int code = state_complete(state, &why);
  for (int b = 0; !code && b < state->block_count; b++)
    code = check_dims(&plan, state->blocks[b], &why);
  state_result(state, code, &why);
  if (!layout->number_count) *APPEND(layout->numbers, layout->number_count) = state->number;
  while (layout->number_count < count)
    *APPEND(layout->numbers, layout->number_count) = io->numbered++;
  for (; !code && plan.band < count; plan.band++)
    *APPEND_POINTER(layout->images, layout->image_count) =
        make_image(&plan, layout->numbers[plan.band]);
  if (!code) count_up(state);
  free(plan.places);
  errors_take_local(&io->errors, &io->errors.call);
}

/* The allreduce's name has the layout in it, so that ranks that differ on that are told so. */
static int agree_on_change(model_state *state, bool *changed) {
  cairn_io *io = state->io;
  uint64_t sum = *changed;
  contribution mine = {.sums = &sum, .sum_count = 1};
  char *call = text_format("%s, with the state \"%s\" %s", io->call.name, state->schema.name,
                           grid_of(state) == ON_CUBE ? "on a cube" : "on tiles");
  call_agree_as(io, call, &mine);
  free(call);
  *changed = sum;
  return io->errors.call.code;
}

int images_update(model_state *state, int count) {
  if (grid_of(state) == AS_DESCRIBED) return CAIRN_OK;
  bool changed = !state->prepared || layout_of(state)->image_count != count;
  TRY(agree_on_change(state, &changed));
  if (!changed) return CAIRN_OK;
  if (layout_of(state)->image_count) TRY(call_wait(state->io));
  images_free(layout_of(state));
  make_images(state, count);
  state->prepared = !call_agree(state->io, NULL);
  return state->io->errors.call.code;
}

model_state *image_of(model_state *state, int n) {
  return grid_of(state) == AS_DESCRIBED ? state : layout_of(state)->images[n];
}

void images_free(mapl_layout *layout) {
  for (int n = 0; n < layout->image_count; n++) state_free(layout->images[n]);
  free(layout->images);
  free(layout->counting);
  layout->images = NULL;
  layout->counting = NULL;
  layout->image_count = 0;
}
