/* The last defence against a shortage of memory. Small allocations abort when they fail, and HDF5
 * uses some of its own without a check. */
#ifndef TOOLS_SHORTAGE_H
#define TOOLS_SHORTAGE_H

/* From now on, a crash that comes with no memory left ends the command as any other error does.
 * Every other crash stays one. */
void shortage_watch(void);

#endif
