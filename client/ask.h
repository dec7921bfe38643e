/* Asks a file for its lengths and attributes, as a step of a collective call. */
#ifndef CLIENT_ASK_H
#define CLIENT_ASK_H

#include "client/state.h"
#include "comm/orders.h"

/* With path NULL it asks the state's file in the set. The caller frees the answer, which is empty
 * after a failure. */
int ask_file(model_state *state, const char *path, const question *asked, int count,
             header_answer *answer);

#endif
