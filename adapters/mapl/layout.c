#include "adapters/mapl/layout.h"

#include "adapters/mapl/cube.h"
#include "adapters/mapl/read.h"
#include "adapters/mapl/values.h"
#include "client/describe.h"

#include <inttypes.h>
#include <stdlib.h>

static model_state *as_one_file(model_state *state, const cairn_clock *now) {
  if (images_update(state, 1)) return state;
  return image_fill(state, 0, &(file_style){.cut = UNCUT, .time = now});
}

static int read_one_file(model_state *state, const char *path, const cairn_clock *now) {
  return mapl_read(state, path, UNCUT, now, "");
}

static void free_layout(model_state *state) {
  mapl_layout *layout = layout_of(state);
  images_free(layout);
  free(layout->numbers);
  free(layout->keys);
  free(layout);
}

const state_layout MAPL_LAYOUT = {.as_one_file = as_one_file,
                                  .read = read_one_file,
                                  .check_file_of_set = mapl_check_file_of_set,
                                  .take_read = mapl_take_read,
                                  .free = free_layout};

mapl_layout *mapl_layout_give(model_state *state) {
  if (!state->layout_data) state->layout_data = NEW(mapl_layout, 1);
  state->layout = &MAPL_LAYOUT;
  return layout_of(state);
}

int cairn_find_cube(cairn_io *io, const char *grid, cairn_cube *cube) {
  TRY(require_model_rank(io));
  const team *model = &io->net.compute;
  failure why;
  if (!cube_find(&io->settings->rc, grid, model->index, model->count, cube, &why)) return CAIRN_OK;
  return local_failure(io, &why);
}

static int take_grid(model_state *state, grid_kind grid, failure *why) {
  if (grid_of(state) != AS_DESCRIBED && grid_of(state) != grid)
    return FAIL(why, CAIRN_ERR_USAGE, "MAPL's files hold a cube or tiles, not both; add a state");
  mapl_layout_give(state)->grid = grid;
  return CAIRN_OK;
}

int cairn_add_cube(cairn_state *state, const cairn_cube *cube) {
  if (!state) return CAIRN_ERR_USAGE;
  failure why;
  if (cube_check(cube, &why) || take_grid(state->of, ON_CUBE, &why))
    return state_result(state->of, why.code, &why);
  layout_of(state->of)->cube = *cube;
  TRY(cairn_add_dim(state, "lon", cube->n, cube->lon_start, cube->lon_count));
  TRY(cairn_add_dim(state, "lat", (int64_t)CUBE_FACES * cube->n, cube->lat_start, cube->lat_count));
  if (!cube->levels) return CAIRN_OK;
  TRY(cairn_add_dim(state, "lev", cube->levels, 0, cube->levels));
  return cairn_add_dim(state, "edge", cube->levels + 1, 0, cube->levels + 1);
}

static int check_mask(const cairn_io *io, int64_t length, const int *mask, failure *why) {
  if (length > 0 && !mask) return FAIL(why, CAIRN_ERR_USAGE, "the mask of its tiles is NULL");
  for (int64_t t = 0; t < length; t++)
    if (mask[t] < 0 || mask[t] >= io->net.compute.count)
      return FAIL(why, CAIRN_ERR_LAYOUT,
                  "the mask gives tile %" PRId64 " to rank %d; use the model's ranks, 0 to %d",
                  t + io->caller.origin, mask[t], io->net.compute.count - 1);
  return CAIRN_OK;
}

int cairn_add_tiles(cairn_state *state, int64_t length, const int *mask) {
  if (!state) return CAIRN_ERR_USAGE;
  const cairn_io *io = state->of->io;
  failure why;
  if (check_mask(io, length, mask, &why) || take_grid(state->of, ON_TILES, &why))
    return state_result(state->of, why.code, &why);
  int64_t *own = NULL, count = 0;
  for (int64_t t = 0; t < length; t++)
    if (mask[t] == io->net.compute.index) *APPEND(own, count) = t;
  int code = cairn_add_indexed_dim(state, "tile", length, own, count);
  free(own);
  return code;
}
