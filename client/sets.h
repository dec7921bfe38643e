/* The default destination: a checkpoint is a set, with a file for each state. The leader names,
 * chooses and prunes the sets. */
#ifndef CLIENT_SETS_H
#define CLIENT_SETS_H

#include "client/adapter.h"

extern const destination SETS;

#endif
