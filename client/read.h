/* Reading, as a compute rank does it. These are steps of a collective call.
 *
 * A read is read_prepare, one of the two maps, read_values, and then read_conclude. No array
 * changes before read_values, so every file can be checked first. */
#ifndef CLIENT_READ_H
#define CLIENT_READ_H

#include "client/state.h"
#include "comm/orders.h"

int read_prepare(cairn_io *io, model_state **states, int count);

typedef struct {
  model_state *state;
  const char *path;
  file_version inspected; /* which the file must still be; all 0 if it has not been asked */
} named_read;
/* The first two steps, for named files that are read together. `remedy` ends the error for a
 * missing field. */
int read_map_named(cairn_io *io, const named_read *files, int count, const char *remedy);
/* The second step, for the newest whole set. `again` means that the last one has proved damaged. */
int read_map_set(cairn_io *io, model_state **states, int count, bool again, bool *found,
                 cairn_clock *clock);

int read_values(cairn_io *io, model_state **states, int count);

/* Local. Records in one of the model's own states how its read has ended, whether or not it failed.
 */
void read_conclude(model_state *state);

#endif
