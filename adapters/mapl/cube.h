/* The geometry of MAPL's cubed sphere. Nothing here uses MPI. */
#ifndef ADAPTERS_MAPL_CUBE_H
#define ADAPTERS_MAPL_CUBE_H

#include "client/cairn.h"
#include "config/rc.h"

enum { CUBE_FACES = 6 };

/* The widths into which MAPL cuts a side. */
void cube_split(int cells, int parts, int *widths);

/* cairn_find_cube, for one of so many compute ranks. */
int cube_find(const rc_file *rc, const char *grid, int rank, int ranks, cairn_cube *cube,
              failure *why);

/* Refuses sizes and stretching that MAPL would refuse. */
int cube_check(const cairn_cube *cube, failure *why);

#endif
