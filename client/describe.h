/* The calls by which a model describes its states, all of which are local. Adapters and the Fortran
 * module use these parts of them. */
#ifndef CLIENT_DESCRIBE_H
#define CLIENT_DESCRIBE_H

#include "client/state.h"

/* It has one block and the plain layout. It is not among the model's states, so the caller frees
 * it. */
model_state *state_new(cairn_io *io, const char *name, int number);
/* Ends a local call on a state, whose name it adds to any error. */
int state_result(model_state *state, int code, failure *why);

/* Warns of settings for states that do not exist. Call it where the model should have added all. */
void report_stray_settings(cairn_io *io);

#endif
