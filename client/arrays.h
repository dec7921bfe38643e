/* The one place that reads or writes the model's arrays. Everything else works on packed copies.
 * The arrays are touched only inside one of the model's own calls. */
#ifndef CLIENT_ARRAYS_H
#define CLIENT_ARRAYS_H

#include "common/tile.h"

typedef struct model_state model_state;

/* What a rank owns of one chunk of a field. */
typedef struct {
  int field;
  int64_t layer_group;
  const part *part;
} segment;

int64_t segment_bytes(const model_state *state, const segment *which);

/* Both return the segment's bytes. `total` is how many are copied before any is used: more than the
 * cache would keep go past it. It may be 0. */
int64_t arrays_pack(const model_state *state, const segment *which, char *to, int64_t total);
int64_t arrays_unpack(const model_state *state, const segment *which, char *from, int64_t total);

/* After a read from Fortran, gives each logical that is true the compiler's own bits for that. */
void arrays_normalize_logicals(const model_state *state);

#endif
