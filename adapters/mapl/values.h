/* What an image takes from the model at each read or write: addresses and attributes. Both calls
 * are local, and return image n, which stays the state's. */
#ifndef ADAPTERS_MAPL_VALUES_H
#define ADAPTERS_MAPL_VALUES_H

#include "adapters/mapl/image.h"

/* What a file says beyond the model's own attributes. */
typedef struct {
  file_cut cut;
  bool upward;             /* level 1 is at the surface */
  const cairn_clock *time; /* may be NULL */
} file_style;

/* Binds it to the model's present arrays. */
model_state *image_bind(model_state *state, int n, const file_style *style);
/* The same for a write, which needs the attributes too. */
model_state *image_fill(model_state *state, int n, const file_style *style);

#endif
