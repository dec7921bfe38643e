/* The model that `cairn plan` plans for: its fields, and what each rank owns. */
#include "adapters/mapl/cube.h"
#include "config/scan.h"
#include "server/budget.h"
#include "store/files/reader.h"
#include "tools/command.h"
#include "tools/planning/plan.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Counting takes time for each chunk and memory for each listed tile. */
static const double VALUE_LIMIT = 1e13;
enum { TILE_LIMIT = 100 * 1000 * 1000 };

int model_add_grid(model *job, const char *grid, int64_t levels, int64_t fields, cairn_type type,
                   failure *why) {
  int columns = 0, rows = 0;
  const char *at = grid;
  if ((scan_char(&at, 'C') || scan_char(&at, 'c')) && scan_digits(&at, 1, 6, &columns) &&
      scan_end(at))
    rows = CUBE_FACES * columns;
  if (!rows && !parse_pair(grid, &columns, &rows))
    return FAIL(why, CAIRN_ERR_USAGE,
                "--grid takes a cube such as C180, or longitudes by latitudes such as 360x180, "
                "not " QUOTED,
                grid);
  const char *const dims[] = {"lev", "lat", "lon"};
  const int64_t shape[] = {levels, rows, columns};
  int first = !levels, code = CAIRN_OK;
  for (int f = 0; !code && f < fields; f++) {
    char *name = text_format("field%d", f + 1);
    code = schema_add_shaped(&job->schema, name, type, 3 - first, dims + first, shape + first, why);
    free(name);
  }
  return code;
}

static int add_variable(model *job, const datafile *file, const datafile_variable *values,
                        failure *why) {
  if (!values->summable || values->group)
    return FAIL(why, CAIRN_ERR_USAGE,
                "no model could write \"%s\" through Cairn; drop it with cairn convert",
                values->name);
  const char *dims[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) dims[d] = file->dims[values->dims[d]].name;
  return schema_add_shaped(&job->schema, values->name, values->type.type, values->rank, dims,
                           values->shape, why);
}

int model_add_file(model *job, const char *path, failure *why) {
  datafile file;
  int code = datafile_open(&file, path, (datafile_options){0}, why);
  for (int v = 0; !code && v < file.variable_count; v++)
    code = in_file(path, add_variable(job, &file, &file.variables[v], why), why);
  datafile_close(&file);
  return code;
}

static int sharing_by_name(const char *name) {
  if (is_one_of(name, "lon longitude x xdim") || !fnmatch("xaxis_*", name, 0)) return ALONG_X;
  if (is_one_of(name, "lat latitude y ydim") || !fnmatch("yaxis_*", name, 0)) return ALONG_Y;
  return is_one_of(name, "tile") ? DEALT : WHOLE;
}

/* Where no name tells, the grid is the last two dimensions of the largest field. */
static void find_sharing(model *job) {
  const schema *state = &job->schema;
  int any = WHOLE;
  for (int d = 0; d < state->dim_count; d++)
    if (state->dims[d].length > 1) any |= job->sharing[d] = sharing_by_name(state->dims[d].name);
  const field *largest = state->fields;
  for (const field *values = largest; values < state->fields + state->field_count; values++)
    if (field_bytes(values) > field_bytes(largest)) largest = values;
  if (any || !largest->rank) return;
  job->sharing[largest->dims[largest->rank - 1]] = largest->rank > 1 ? ALONG_X : DEALT;
  if (largest->rank > 1) job->sharing[largest->dims[largest->rank - 2]] = ALONG_Y;
}

/* The side of a face, if the grid is a cube and the layout suits it as MAPL needs; or else 0. */
static int cube_side(const model *job) {
  int64_t lengths[DEALT + 1] = {0};
  for (int d = 0; d < job->schema.dim_count; d++)
    lengths[job->sharing[d]] = job->schema.dims[d].length;
  bool is_cube = lengths[ALONG_Y] == CUBE_FACES * lengths[ALONG_X] && job->ny % CUBE_FACES == 0;
  return is_cube ? (int)lengths[ALONG_X] : 0;
}

static int64_t *cut_dim(int64_t length, int parts, int side) {
  int64_t *edges = NEW(int64_t, parts + 1);
  int faces = side && (length == side || length == (int64_t)CUBE_FACES * side) ? length / side : 0;
  if (!faces || parts % faces) {
    for (int n = 1; n <= parts; n++) edges[n] = length / parts * n + length % parts * n / parts;
    return edges;
  }
  int *widths = NEW(int, parts / faces);
  cube_split(side, parts / faces, widths);
  for (int n = 0; n < parts; n++) edges[n + 1] = edges[n] + widths[n % (parts / faces)];
  free(widths);
  return edges;
}

static int share_dim(model *job, int d, int side, failure *why) {
  const dim *of = &job->schema.dims[d];
  if (job->sharing[d] == DEALT) {
    if (model_ranks(job) > 1) job->spreads[d] = DECOMPOSED;
    if (of->length <= TILE_LIMIT) return CAIRN_OK;
    return FAIL(why, CAIRN_ERR_USAGE, "\"%s\" is over the limit of %d tiles", of->name, TILE_LIMIT);
  }
  int parts = job->sharing[d] == ALONG_X ? job->nx : job->sharing[d] == ALONG_Y ? job->ny : 1;
  if (parts > 1 && parts > of->length)
    return FAIL(why, CAIRN_ERR_USAGE,
                "--layout cuts \"%s\" into %d, but its length is %" PRId64 "; use fewer ranks",
                of->name, parts, of->length);
  job->edges[d] = cut_dim(of->length, parts, side);
  if (parts > 1) job->spreads[d] = DECOMPOSED;
  return CAIRN_OK;
}

int model_decompose(model *job, failure *why) {
  const schema *state = &job->schema;
  double values = 0;
  for (const field *one = state->fields; one < state->fields + state->field_count; one++)
    values += (double)shape_volume(one->rank, one->shape);
  if (values < 1) return FAIL(why, CAIRN_ERR_USAGE, "there are no values to write");
  if (values > VALUE_LIMIT)
    return FAIL(why, CAIRN_ERR_USAGE, "%.3g values are over the limit of %g; give fewer fields",
                values, VALUE_LIMIT);
  job->sharing = NEW(int, state->dim_count);
  job->spreads = NEW(spread, state->dim_count);
  job->edges = NEW(int64_t *, state->dim_count);
  find_sharing(job);
  for (int d = 0, side = cube_side(job); d < state->dim_count; d++)
    TRY(share_dim(job, d, side, why));
  return CAIRN_OK;
}

void model_free(model *job) {
  for (int d = 0; job->edges && d < job->schema.dim_count; d++) free(job->edges[d]);
  free(job->edges);
  free(job->spreads);
  free(job->sharing);
  schema_free(&job->schema);
}

static selection deal(int64_t length, int rank, int ranks) {
  int32_t count = (int32_t)divide_up(MAX(length - rank, 0), ranks);
  int64_t *indices = NEW(int64_t, count);
  for (int64_t n = 0; n < count; n++) indices[n] = rank + n * ranks;
  selection owned = selection_of_list(indices, count);
  free(indices);
  return owned;
}

void model_block(const model *job, int rank, selection *block) {
  const int places[] = {[WHOLE] = 0, [ALONG_X] = rank % job->nx, [ALONG_Y] = rank / job->nx};
  for (int d = 0; d < job->schema.dim_count; d++) {
    const int64_t *edge = job->edges[d] ? job->edges[d] + places[job->sharing[d]] : NULL;
    block[d] = edge ? selection_of_range(edge[0], edge[1] - edge[0])
                    : deal(job->schema.dims[d].length, rank, model_ranks(job));
  }
}

bool model_sends(const model *job, const slab *the_slab, int rank) {
  int sharing = WHOLE;
  for (int a = 0; a < the_slab->axis_count; a++) sharing |= job->sharing[the_slab->axes[a].dim];
  return ((sharing & ALONG_X) || rank % job->nx == 0) && ((sharing & ALONG_Y) || rank < job->nx);
}

void model_plan(const model *job, int writers, plan *out) {
  plan_make(out, &job->schema, job->spreads,
            server_plan_options(&job->schema, model_ranks(job), writers, job->writer_memory));
}
