/* The calls by which a model gives a state one of MAPL's layouts. */
#include "adapters/mapl/cube.h"
#include "adapters/mapl/mapl.h"

#include <inttypes.h>
#include <stdlib.h>

mapl_side *mapl_side_of(model_state *state) {
  if (!state->mapl) state->mapl = NEW(mapl_side, 1);
  return state->mapl;
}

void mapl_side_free(model_state *state) {
  mapl_side *side = state->mapl;
  if (!side) return;
  images_free(side);
  free(side->numbers);
  free(side->keys);
  free(side);
}

int cairn_find_cube(cairn_io *io, const char *grid, cairn_cube *cube) {
  TRY(client_usable(io));
  const team *model = &io->net.compute;
  failure why;
  if (!cube_find(&io->settings.mapl.rc, grid, model->index, model->count, cube, &why))
    return CAIRN_OK;
  return local_failure(io, &why);
}

static int take_layout(model_state *state, layout_kind layout, failure *why) {
  if (layout_of(state) != AS_DESCRIBED && layout_of(state) != layout)
    return FAIL(why, CAIRN_ERR_USAGE, "MAPL's files hold a cube or tiles, not both; add a state");
  mapl_side_of(state)->layout = layout;
  return CAIRN_OK;
}

int cairn_add_cube(cairn_state *state, const cairn_cube *cube) {
  if (!state) return CAIRN_ERR_USAGE;
  failure why;
  if (cube_check(cube, &why) || take_layout(state->of, ON_CUBE, &why))
    return state_result(state->of, why.code, &why);
  state->of->mapl->cube = *cube;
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
  if (check_mask(io, length, mask, &why) || take_layout(state->of, ON_TILES, &why))
    return state_result(state->of, why.code, &why);
  int64_t *own = NULL, count = 0;
  for (int64_t t = 0; t < length; t++)
    if (mask[t] == io->net.compute.index) *APPEND(own, count) = t;
  int code = cairn_add_indexed_dim(state, "tile", length, own, count);
  free(own);
  return code;
}
