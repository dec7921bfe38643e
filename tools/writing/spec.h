/* A file to be written: its header, and where each of its values comes from. convert, split and
 * join differ only in how they edit this spec, which the store then writes. A spec points into its
 * inputs, so they must stay open until it is freed. */
#ifndef TOOLS_WRITING_SPEC_H
#define TOOLS_WRITING_SPEC_H

#include "store/files/writer.h"
#include "tools/writing/input.h"

/* A box of an output's variable, and where in an input's it starts. */
typedef struct {
  input *from;
  int variable;
  box region;
  int64_t origin[MAX_DIMS];
} input_box;

/* Where the values of one of the output's variables come from. */
typedef struct {
  input_box *boxes; /* with none, its values count up from 1 */
  int count;
  int axes[MAX_DIMS];      /* the output's axis for each of the input's; -1 if one index is read */
  bool reversed[MAX_DIMS]; /* by the output's axis */
  bool has_holes;
  bool dropped;
} value_map;

typedef struct {
  const input *base; /* whose attributes and types it shares */
  datafile header;   /* a dimension with no name is dropped */
  value_map *value_maps;
  schema layout;                       /* of a binary file; the header points to it */
  bool levels_flipped, flipped_upward; /* for the levels by which MAPL tells the direction */
  bool dropped_fms_checksums;
  bool quiet; /* an earlier piece has told the user what is repaired */
} output_spec;

/* Starts as a copy of the input. */
void spec_copy(output_spec *out, input *from);
void spec_free(output_spec *spec);

/* Adds a coordinate variable that counts from 1. */
datafile_variable *spec_add_counter(output_spec *spec, int dim, cairn_type type);
/* Brings shapes and the index of names up to date with the edits, and forgets what is dropped. */
int spec_refresh(output_spec *spec, failure *why);
/* Whether a variable takes values that its input's writer never wrote. */
bool spec_takes_unwritten(const output_spec *spec, int variable);
bool spec_uses_dim(const output_spec *spec, int dim);
/* Which axis of a variable a dimension is, or -1. Refuses one that no box can address. */
int variable_axis(const datafile_variable *values, int dim, int *axis, failure *why);

/* Has the store write the file, with values gathered from the inputs. `listed` is as for
 * datafile_write. */
int spec_write(const output_spec *spec, const char *path, listed_file *listed, failure *why);

/* FMS's attribute: the sum of the bits of a field's values, which it checks as it reads them. */
#define FMS_CHECKSUM "checksum"
/* Removes it from a field whose new values might fail it, and says so once. */
void spec_drop_fms_checksum(output_spec *spec, datafile_variable *values);

/* Whether "lat" is six times as long as "lon". */
bool has_stacked_faces(const datafile *file);

/* Whether the levels run from the surface up, and the edits have taken away what tells MAPL so. */
bool spec_hides_direction(const output_spec *spec);
/* Whether they run from the surface up, going by `positive` as the input or a flip has left it. */
bool spec_is_upward(const output_spec *spec);

/* ---- Edits, each of which ends with spec_refresh ---- */

/* These say whether the file had anything to change. */
int spec_flip_levels(output_spec *spec, bool *applies, failure *why);
int spec_flip(output_spec *spec, const char *dim, bool *applies, failure *why);
int spec_separate_faces(output_spec *spec, bool *applies, failure *why);
int spec_stack_faces(output_spec *spec, bool *applies, failure *why);
int spec_set_precision(output_spec *spec, cairn_type type, failure *why);
/* Each of `pairs` is "old=new"; applies has an entry for each. */
int spec_rename(output_spec *spec, const word_list *pairs, bool *applies, failure *why);

/* The last edit, once the format is chosen. It gives the header the names, fill values and types of
 * attributes that netCDF-C will write, and a stretched grid the attributes that MAPL reads. */
int spec_repair(output_spec *spec, failure *why);

typedef struct {
  const char *layout; /* NULL in a set, whose manifest takes its place */
  bool header, no_header, drop_attributes;
} binary_options;

/* Sets the layout and style of a binary file, and refuses what they cannot hold. */
int spec_lay_out(output_spec *spec, binary_options options, failure *why);

#endif
