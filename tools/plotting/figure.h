/* Gives a slice a scale and a title, as plot's options ask, and has the painter draw it. */
#ifndef TOOLS_FIGURE_H
#define TOOLS_FIGURE_H

#include "tools/command.h"
#include "tools/plotting/slice.h"

/* Writes a new PNG. */
int figure_draw(const slice *level, const invocation *call, const char *temporary, failure *why);

#endif
