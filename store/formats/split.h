/* Split output: a directory that stands for one file, and holds a piece from each writer. Every
 * piece has the whole header, and its writer's chunks. Whatever creates, opens or replaces a file
 * asks here for the names of its pieces. */
#ifndef STORE_FORMATS_SPLIT_H
#define STORE_FORMATS_SPLIT_H

#include "store/formats/format.h"

/* The caller frees these. */
char *split_piece_path(const char *directory, int piece, const format *kind);
/* Whichever format it has; NULL if there is none. */
char *split_find_piece(const char *directory, int piece);

/* Whether this is a directory of pieces, numbered from 0, and nothing else. It goes by names. */
bool path_is_split(const char *path);
/* Refuses to have it replaced, unless the pieces also show that Cairn wrote them as one file. */
int split_check_own(const char *path, failure *why);

#endif
