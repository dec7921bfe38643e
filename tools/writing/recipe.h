/* A file to be written: what it shows, and where each of its values comes from. convert, split and
 * join differ only in the recipe that they make. */
#ifndef TOOLS_RECIPE_H
#define TOOLS_RECIPE_H

#include "store/formats/binary.h"
#include "tools/reading/dataset_parts.h"
#include "tools/reading/target.h"
#include "tools/reading/visit.h"

#include <stdatomic.h>

/* How much of a variable has been read, and the checksum of that. */
typedef struct {
  _Atomic int64_t count;
  _Atomic uint32_t crc;
} running_sum;

typedef struct {
  dataset file;
  const char *set; /* that it answers to, or NULL */
  running_sum *sums;
  failure *unnoticed; /* of a read by input_counts, for input_verify to report */
} input;

/* Refuses a file that its set disowns, or that has more than a dataset can describe. Close the
 * input even if this fails. */
int input_open(input *out, const target *found, const member *file, dataset_options options,
               failure *why);
void input_close(input *from);
/* Reads all of a variable, for the checksum of its values or of their digests. */
int input_sum(const input *from, int variable, uint32_t *crc, failure *why);
/* Once the outputs are written: refuses the input if a variable that they took from is damaged. */
int input_verify(const input *from, failure *why);

/* A box of an output's variable, and where in an input's it starts. */
typedef struct {
  input *from;
  int variable;
  box region;
  int64_t origin[MAX_DIMS];
} portion;

typedef struct {
  portion *portions; /* with none, its values count up from 1 */
  int count;
  int axes[MAX_DIMS];      /* the output's axis for each of the input's; -1 if one index is read */
  bool reversed[MAX_DIMS]; /* by the output's axis */
  bool has_holes;
  bool dropped;
} filling;

typedef struct {
  const input *model; /* whose attributes and types it shares */
  dataset shown;      /* a dimension with no name is dropped */
  filling *fillings;
  storage storage;
  schema layout; /* of a binary file, with `style` */
  binary_style style;
  bool levels_flipped, flipped_upward; /* of those by which MAPL tells the direction */
  bool dropped_fms_checksums;
  bool quiet; /* an earlier piece has told the user what is mended */
} recipe;

/* Starts as a copy of the input. */
void recipe_copy(recipe *out, input *from);
void recipe_free(recipe *made);

/* Adds a coordinate variable that counts from 1. */
dataset_variable *recipe_add_counter(recipe *made, int dim, cairn_type type);
/* Brings shapes and the index of names up to date with the edits, and forgets what is dropped. */
int recipe_settle(recipe *made, failure *why);
/* Whether a variable takes values that its input's writer never wrote. */
bool recipe_takes_unwritten(const recipe *made, int variable);
bool recipe_uses_dim(const recipe *made, int dim);
/* Which axis of a variable a dimension is, or -1. Refuses one that no box can address. */
int variable_axis(const dataset_variable *values, int dim, int *axis, failure *why);

/* Whether a variable's values are first, first + step, ... It is false if they cannot be read, and
 * input_verify then fails. */
bool input_counts(const input *from, int variable, double first, double step);

/* Gives a box of an output's variable in an array of the shape `room`, which lasts until the
 * workspace or the buffer is used again. XORs the box's share of the checksum into *crc. */
int recipe_fill(const recipe *made, int variable, const box *part, const int64_t *room,
                workspace *space, pages *buffer, const char **values, uint32_t *crc, failure *why);

/* FMS's attribute: the sum of the bits of a field's values, which it checks as it reads them. */
#define FMS_CHECKSUM "checksum"
/* Removes it from a field whose new values might fail it, and says so once. */
void recipe_drop_fms_checksum(recipe *made, dataset_variable *values);

/* Whether "lat" is six times as long as "lon". */
bool has_stacked_faces(const dataset *file);

/* Whether the levels run from the surface up, and the edits have taken away what tells MAPL so. */
bool recipe_hides_direction(const recipe *made);
/* Whether they run so, by the input's `positive` or by that which a flip has left. */
bool recipe_is_upward(const recipe *made);

/* ---- Edits, each of which leaves the recipe settled ---- */

/* These say whether the file had anything to change. */
int recipe_flip_levels(recipe *made, bool *applies, failure *why);
int recipe_flip(recipe *made, const char *dim, bool *applies, failure *why);
int recipe_part_faces(recipe *made, bool *applies, failure *why);
int recipe_stack_faces(recipe *made, bool *applies, failure *why);
int recipe_set_precision(recipe *made, cairn_type type, failure *why);
/* Each of `pairs` is "old=new"; applies has an entry for each. */
int recipe_rename(recipe *made, const word_list *pairs, bool *applies, failure *why);

/* The last edit, once the format is chosen. It gives the header the names, fill values and types of
 * attributes that netCDF-C will write, and a stretched grid the attributes that MAPL reads. */
int recipe_mend(recipe *made, failure *why);

typedef struct {
  const char *layout; /* NULL in a set, whose manifest takes its place */
  bool header, no_header, drop_attributes;
} binary_options;

/* Sets the layout and style of a binary file, and refuses what they cannot hold. */
int recipe_lay_out(recipe *made, binary_options options, failure *why);

#endif
