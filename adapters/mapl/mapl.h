/* MAPL's files, built on the core's states. A state with one of MAPL's layouts is never planned or
 * written itself. It has an image for each of its files: a state with MAPL's dimensions,
 * coordinates and names, whose fields are bound to the model's arrays. Any other state is its own
 * one image. Unless they say otherwise, these work within a collective call, and leave their error
 * in io->why on every rank. */
#ifndef ADAPTERS_MAPL_MAPL_H
#define ADAPTERS_MAPL_MAPL_H

#include "adapters/mapl/keys/keys.h"
#include "client/client.h"

typedef enum { AS_DESCRIBED, ON_CUBE, ON_TILES } layout_kind;

/* How a cube's rows are dealt out to files, in equal bands. */
typedef struct {
  enum { ONE_FILE, BY_BAND, BY_FACE } kind;
  int count;
} file_cut;
#define UNCUT ((file_cut){ONE_FILE, 1})

struct mapl_side {
  layout_kind layout;
  cairn_cube cube;
  mapl_state *keys; /* once they have been looked up */
  bool restored;
  int fields_restored; /* how many it had at cairn_restore, or when a late one was last reported */

  model_state **images;
  int image_count;
  int *numbers, number_count; /* of the images, which keep them when they are made anew */
  int first_field;            /* the images' coordinates come before the model's fields */
  double *counting;           /* 0, 1, 2 and so on: the values of every coordinate */
  int header_fields;          /* 2 if the images start with a binary file's header, or else 0 */
  int32_t header[2][6];
};

/* What a file says beyond the model's own attributes. */
typedef struct {
  file_cut cut;
  bool upward;             /* level 1 is at the surface */
  const cairn_clock *time; /* may be NULL */
} file_style;

/* mapl_layout.c. Local. */
mapl_side *mapl_side_of(model_state *state);
static inline layout_kind layout_of(const model_state *state) {
  return state->mapl ? state->mapl->layout : AS_DESCRIBED;
}
void mapl_side_free(model_state *state);

/* mapl_roles.c. On rank 0: applies MAPL's keys to the job, as mapl_resolve does, and leaves any
 * error in io->last. The last `serving` ranks must become writers. */
int mapl_cast(cairn_io *io, int ranks, const int *node, int serving, mapl_role *roles,
              mapl_census *census);
static inline bool mapl_role_leaves(mapl_role role) {
  return role == MAPL_SERVER || role == MAPL_IDLE;
}
/* Collective over all ranks, with rank 0's roles. Those that are neither the model's nor writers
 * leave the network, whose communicator is then MPI_COMM_NULL for them. */
void mapl_take_roles(cairn_io *io, const mapl_census *census, const mapl_role *roles);

/* mapl_image.c. Brings the description of so many images up to date. */
int images_make(model_state *state, int count);
/* Local. */
model_state *image_of(model_state *state, int n);
void images_free(mapl_side *side);

/* mapl_values.c. Local: gives image n the model's present arrays and attributes. */
model_state *image_bind(model_state *state, int n, const file_style *style);
model_state *image_dress(model_state *state, int n, const file_style *style);
/* Makes and dresses the image of one whole file. After an error it gives the state itself, whose
 * write then fails as any would. */
model_state *image_to_write(model_state *state, const cairn_clock *now);

/* mapl_read.c. The files of a cut are path with MAPL's endings; the caller frees the name. */
char *cut_name(file_cut cut, const char *path, int n);
/* `now` is the model's clock, and may be NULL. `remedy` ends the error for a missing field. */
int mapl_read(model_state *state, const char *path, file_cut cut, const cairn_clock *now,
              const char *remedy);
/* Checks the stretching of a state's file in the set that has been mapped, and binds its image in
 * the file's order of levels. */
int mapl_inspect_member(model_state *state);
/* Local. Passes on to the state what its first image has read, or that the read has failed. */
void image_report(model_state *state);

/* mapl_files.c: the files that MAPL's keys name. */
/* Looks up every state's keys. */
int mapl_look_up(cairn_io *io);
file_cut mapl_cut(const model_state *state, bool reading);
int mapl_restore(cairn_io *io, const cairn_clock *start, bool *found);
/* Local. Warns of the states and fields that were added too late for mapl_restore. */
void mapl_report_unread(cairn_io *io);
int mapl_checkpoint(cairn_io *io, const cairn_clock *now, bool final);

#endif
