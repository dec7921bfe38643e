/* The default layout: a state is one file, just as the model has described it. */
#ifndef CLIENT_PLAIN_LAYOUT_H
#define CLIENT_PLAIN_LAYOUT_H

#include "client/adapter.h"

extern const state_layout PLAIN_LAYOUT;

#endif
