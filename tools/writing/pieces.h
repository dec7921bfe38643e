/* Finds, joins and cuts the pieces of a file as MAPL and FMS write them, for join and split. The
 * subcommand owns the pieces and their inputs. */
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

/* ---- Joining ---- */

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

/* Starts the spec as the whole that the open pieces make, with the call's options applied. */
int spec_join(output_spec *spec, piece_set *all, const invocation *call, failure *why);

/* ---- Splitting ---- */

typedef struct {
  const invocation *call;
  input *from;
  const char *stem;
  int64_t bands;
  bool by_face;
  int layout[2], ranks[2]; /* along X and Y; 0 unless it is for FMS */
  int64_t cells[2];
} split_job;

/* Refuses an input that cannot be split as asked, and for FMS counts its cells. */
int split_check(split_job *cut, failure *why);
/* Narrows a copy of the input to piece n. */
int spec_split(output_spec *spec, const split_job *cut, int n, failure *why);
/* The caller frees it. */
char *split_output_name(const split_job *cut, int n);

#endif
