/* How MAPL and FMS mark the pieces of a file. */
#ifndef TOOLS_PIECES_H
#define TOOLS_PIECES_H

#include "adapters/mapl/cube.h"
#include "adapters/mapl/keys/keys.h"
#include "tools/writing/rewrite.h"

#define BAND_ATTRIBUTE "Split_Cubed_Sphere"
#define FACE_ATTRIBUTE "Cubed_Sphere_Face_Index"
#define COUNT_ATTRIBUTE "NumFilesInSet"

/* Of an FMS axis: the first and last index of the whole, and then of the piece. */
#define RANGE_ATTRIBUTE "domain_decomposition"
#define FMS_PIECE_NAME "%s.%04d"

/* Where a piece lies along one dimension. */
typedef struct {
  int64_t start, count;
} index_range;

/* The caller frees the list. One name alone stands for the pieces that are named after it. */
int pieces_find(char *const *given, int count, word_list *out, failure *why);

typedef struct {
  lone_input from;
  int64_t number;
  index_range *ranges; /* by the first piece's dimension */
} file_piece;

typedef struct {
  file_piece *pieces;
  int count;
  int64_t *lengths; /* of the whole, by dimension */
  bool has_holes, is_fms;
} piece_set;

/* Puts open pieces in order, and refuses them unless they make one whole. */
int pieces_arrange(piece_set *all, bool allow_missing, failure *why);

#endif
