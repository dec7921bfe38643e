#include "tools/plotting/slice.h"

#include "adapters/mapl/cube.h"
#include "common/plan.h"
#include "tools/reading/describe.h"
#include "tools/reading/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS = 1440, MOST_FACE_CELLS = 360, STRIP_VALUES = BATCH_BYTES / sizeof(double) };

/* FV3's faces as a cross. 1, 2, 4 and 5 go east round the equator, 3 holds the north pole and 6 the
 * south. A face's x runs right and its y up, after so many quarter turns clockwise. */
static const struct {
  int column, row, turns;
} CROSS[CUBE_FACES] = {{0, 1, 0}, {1, 1, 0}, {1, 0, 0}, {2, 1, 1}, {3, 1, 1}, {1, 2, 3}};

typedef struct {
  const slice *level;
  picture *scene;
  slice_range *range;
  int64_t rows, columns; /* of the values, with a cube's faces one above another */
  int *merged;           /* how many values each cell has taken */
} raster;

static int cell_on_cube(const picture *scene, int64_t side, int64_t row, int64_t column) {
  int n = scene->face_cells, face = (int)(row / side);
  int x = (int)(column * n / side), y = (int)(row % side * n / side);
  for (int turn = 0; turn < CROSS[face].turns; turn++) {
    int was_x = x;
    x = y;
    y = n - 1 - was_x;
  }
  return (CROSS[face].row * n + n - 1 - y) * scene->columns + CROSS[face].column * n + x;
}

static int cell_of(const raster *grid, int64_t row, int64_t column) {
  const picture *scene = grid->scene;
  if (scene->face_cells) return cell_on_cube(scene, grid->columns, row, column);
  int64_t down = grid->level->descending ? row : grid->rows - 1 - row;
  return (int)(down * scene->rows / grid->rows * scene->columns +
               column * scene->columns / grid->columns);
}

/* Values that share a cell give their mean, but one NaN or one difference must still show. */
static void put(const raster *grid, int at, cell next) {
  cell *so_far = &grid->scene->cells[at];
  slice_range *range = grid->range;
  range->missing += next.kind == CELL_MISSING;
  range->not_finite += next.kind == CELL_NOT_FINITE;
  if (next.kind == CELL_NOT_FINITE || so_far->kind == CELL_OUTSIDE) so_far->kind = next.kind;
  if (next.kind != CELL_VALUE) return;
  range->count++;
  range->least = MIN(range->least, next.value);
  range->most = MAX(range->most, next.value);
  if (next.value > 0) range->least_positive = MIN(range->least_positive, next.value);
  if (so_far->kind == CELL_MISSING) so_far->kind = CELL_VALUE;
  int count = ++grid->merged[at];
  if (!grid->level->fields.files[1])
    so_far->value += next.value / count - so_far->value / count;
  else if (fabs(next.value) > fabs(so_far->value))
    so_far->value = next.value;
}

static int read_numbers(const comparison *fields, int side, const box *strip, workspace *space,
                        double *out, failure *why) {
  box part = box_in(compared(fields, side), compared(fields, 0), strip);
  const char *values;
  TRY(datafile_read(fields->files[side], fields->variables[side], &part, space, &values, NULL,
                    why));
  numbers_load(out, values, compared(fields, side)->type.type, shape_volume(part.rank, part.count));
  return CAIRN_OK;
}

/* numbers has room for a strip of each side. */
static int put_strip(const raster *grid, const box *strip, workspace *space, double *numbers,
                     failure *why) {
  const comparison *fields = &grid->level->fields;
  int sides = fields->files[1] ? 2 : 1, last = strip->rank - 1;
  int64_t count = shape_volume(strip->rank, strip->count), first_row = strip->start[last - 1];
  if (grid->level->plane_rank == 3) first_row += strip->start[last - 2] * grid->columns;
  encoding how[2];
  for (int side = 0; side < sides; side++) {
    TRY(read_numbers(fields, side, strip, space, numbers + side * count, why));
    how[side] = encoding_of(compared(fields, side));
  }
  for (int64_t n = 0; n < count; n++) {
    double value = unpack(&how[0], numbers[n]);
    if (sides == 2) value -= unpack(&how[1], numbers[count + n]);
    bool absent =
        is_filler(&how[0], numbers[n]) || (sides == 2 && is_filler(&how[1], numbers[count + n]));
    put(grid,
        cell_of(grid, first_row + n / strip->count[last],
                strip->start[last] + n % strip->count[last]),
        (cell){value, absent            ? CELL_MISSING
                      : isfinite(value) ? CELL_VALUE
                                        : CELL_NOT_FINITE});
  }
  return CAIRN_OK;
}

static int put_strips(const raster *grid, failure *why) {
  const datafile_variable *values = compared(&grid->level->fields, 0);
  int rank = grid->level->plane_rank, outer = values->rank - rank;
  const int64_t *shape = values->shape + outer;
  int64_t box_shape[] = {1, 1, 1};
  box_shape[rank - 1] = MIN(grid->columns, STRIP_VALUES);
  box_shape[rank - 2] = MIN(shape[rank - 2], STRIP_VALUES / box_shape[rank - 1]);
  box strip = {.rank = values->rank};
  for (int d = 0; d < outer; d++) strip.start[d] = grid->level->index[d], strip.count[d] = 1;

  workspace space = {0};
  double *numbers = NEW(double, 2 * shape_volume(rank, box_shape));
  int code = CAIRN_OK;
  for (int64_t n = 0; !code && n < grid_count(rank, shape, box_shape); n++) {
    grid_box(rank, shape, box_shape, n, strip.start + outer, strip.count + outer);
    code = put_strip(grid, &strip, &space, numbers, why);
  }
  free(numbers);
  workspace_free(&space);
  return code;
}

int slice_read(const slice *level, picture *scene, slice_range *range, failure *why) {
  const datafile_variable *values = compared(&level->fields, 0);
  raster grid = {level, scene, range, 0, values->shape[values->rank - 1], NULL};
  grid.rows = shape_volume(level->plane_rank - 1, values->shape + values->rank - level->plane_rank);
  scene->face_cells =
      cube_rank(level->fields.files[0], values) ? (int)MIN(grid.columns, MOST_FACE_CELLS) : 0;
  scene->columns = scene->face_cells ? 4 * scene->face_cells : (int)MIN(grid.columns, MOST_CELLS);
  scene->rows = scene->face_cells ? 3 * scene->face_cells : (int)MIN(grid.rows, MOST_CELLS);
  for (int face = 0; face < CUBE_FACES; face++) {
    scene->faces[face].column = CROSS[face].column;
    scene->faces[face].row = CROSS[face].row;
  }
  scene->cells = NEW(cell, scene->columns * scene->rows);
  grid.merged = NEW(int, scene->columns * scene->rows);
  *range = (slice_range){.least = INFINITY, .most = -INFINITY, .least_positive = INFINITY};
  int code = put_strips(&grid, why);
  free(grid.merged);
  return code;
}
