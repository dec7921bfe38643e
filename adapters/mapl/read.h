/* Reading by MAPL's rules: the stretching must be the run's, levels may be upside down, and split
 * files must be of one checkpoint. */
#ifndef ADAPTERS_MAPL_READ_H
#define ADAPTERS_MAPL_READ_H

#include "adapters/mapl/image.h"

/* The files of a cut are path with MAPL's endings. The caller frees the name. */
char *cut_name(file_cut cut, const char *path, int n);

/* A step of a collective call. `now` is the model's clock, and may be NULL. `remedy` ends the error
 * for a missing field. */
int mapl_read(model_state *state, const char *path, file_cut cut, const cairn_clock *now,
              const char *remedy);

/* These two are entries of a state_layout. The first checks the file's stretching, and binds the
 * image in the file's order of levels. */
int mapl_check_file_of_set(model_state *state);
void mapl_take_read(model_state *state);

#endif
