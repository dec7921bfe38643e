/* Two files that one program wrote usually store a variable alike. Equal bytes then mean equal
 * values, with nothing to gather, swap or inflate. */
#ifndef TOOLS_TWINS_H
#define TOOLS_TWINS_H

#include "tools/checking/compare.h"

/* Whether the variable is stored compressed. */
bool is_filtered(const datafile *file, int variable);

/* True only if the box has the same bytes in both files. False says nothing of the values, and
 * leaves any error for a proper read to name. disks are the two files, open for reading. */
bool stored_bytes_equal(const comparison *pair, const disk_file disks[2], const box *part,
                        workspace spaces[2]);

#endif
