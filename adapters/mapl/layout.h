/* MAPL's state_layout, and the calls by which a model gives it to a state. */
#ifndef ADAPTERS_MAPL_LAYOUT_H
#define ADAPTERS_MAPL_LAYOUT_H

#include "adapters/mapl/image.h"

/* Gives the state MAPL's layout, if it does not have it yet. */
mapl_layout *mapl_layout_give(model_state *state);

#endif
