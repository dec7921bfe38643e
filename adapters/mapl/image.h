/* A state on a cube or on tiles is never planned or written itself. It has an image for each of its
 * files: a state with MAPL's dimensions, coordinates and names, whose fields are bound to the
 * model's arrays. Any other state is its own one image. The state owns its mapl_layout, which owns
 * the images. */
#ifndef ADAPTERS_MAPL_IMAGE_H
#define ADAPTERS_MAPL_IMAGE_H

#include "adapters/mapl/keys/keys.h"
#include "client/instance.h"

typedef enum { AS_DESCRIBED, ON_CUBE, ON_TILES } grid_kind;

/* How a cube's rows are dealt out to files, in equal bands. */
typedef struct {
  enum { ONE_FILE, BY_BAND, BY_FACE } kind;
  int count;
} file_cut;
#define UNCUT ((file_cut){ONE_FILE, 1})

/* A state's layout_data. */
typedef struct {
  grid_kind grid;
  cairn_cube cube;
  mapl_state_keys *keys; /* once they have been looked up */
  bool restored, checkpointed;
  int fields_restored; /* how many it had at cairn_restore, or when a late one was last reported */

  model_state **images;
  int image_count;
  int *numbers, number_count; /* of the images, which keep them when they are made anew */
  int first_field;            /* the images' coordinates come before the model's fields */
  double *counting;           /* 0, 1, 2 and so on: the values of every coordinate */
  int header_fields;          /* 2 if the images start with a binary file's header, or else 0 */
  int32_t header[2][6];
} mapl_layout;

extern const state_layout MAPL_LAYOUT;

/* NULL for a state with another layout. */
static inline mapl_layout *layout_of(const model_state *state) {
  return state->layout == &MAPL_LAYOUT ? state->layout_data : NULL;
}

static inline grid_kind grid_of(const model_state *state) {
  return layout_of(state) ? layout_of(state)->grid : AS_DESCRIBED;
}

/* A step of a collective call. Brings the description of so many images up to date. */
int images_update(model_state *state, int count);
model_state *image_of(model_state *state, int n);
void images_free(mapl_layout *layout);

#endif
