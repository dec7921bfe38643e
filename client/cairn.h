/* Cairn: checkpoint and restart for MPI models.
 *
 * A call is local, or collective: made by every compute rank, in the same order, with the same
 * names, paths and clocks. Call Cairn from one thread at a time.
 *
 * By default an error prints one message and aborts the job. With `on_error: return`, a collective
 * call returns the same code on every compute rank. A local call that fails returns its code at
 * once and also fails the next collective call, so that every rank learns of it. A checkpoint that
 * fails in the background is reported by the next collective call, which still does its own work.
 */
#ifndef CAIRN_H
#define CAIRN_H

#include "cairn_types.h"

/* A C++ model would otherwise have to link MPI's withdrawn C++ bindings. */
#if defined(__cplusplus) && !defined(OMPI_SKIP_MPICXX) && !defined(MPICH_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct cairn_io cairn_io;       /* the connection to the writers */
typedef struct cairn_state cairn_state; /* one component's fields: one file */

/* ---- Starting and stopping ---- */

/* Collective over world, which it splits. Writer ranks serve inside this call until the model
 * finalizes, then get MPI_COMM_NULL. The caller owns *model. config_path may be NULL. After a
 * failure *io still holds the message, and goes to cairn_finalize as usual. If MPI has not been
 * started, this call starts it, and this instance's cairn_finalize ends it. */
int cairn_init(MPI_Comm world, const char *config_path, cairn_io **io, MPI_Comm *model);

/* For a program that only writes, in place of cairn_init and cairn_finalize. Its ranks must be the
 * last of world, and are the job's writers. */
int cairn_serve(MPI_Comm world);

/* Collective; writer ranks call it too. Returns once every file is durable, prints any error, and
 * frees io and its states. */
int cairn_finalize(cairn_io *io);

/* Local. The message of the last error, or "". */
const char *cairn_error_message(const cairn_io *io);

/* ---- Describing the state: all local. Every rank describes the same dimensions and fields, in
 * the same order, even if it owns nothing. ---- */

int cairn_add_state(cairn_io *io, const char *name, cairn_state **state);

/* This rank owns count indices from start, of a dimension of the given length. */
int cairn_add_dim(cairn_state *state, const char *name, int64_t length, int64_t start,
                  int64_t count);

/* This rank owns the listed indices, in the order of its arrays. The list is copied. A name such
 * as "lat lon" spans dimensions that were added before: length is then their product, the indices
 * are flat, and a field that has them side by side has one axis for them in memory. */
int cairn_add_indexed_dim(cairn_state *state, const char *name, int64_t length,
                          const int64_t *indices, int64_t count);

/* marks: CAIRN_UNLIMITED, CAIRN_SHARED_EDGES or both. */
int cairn_mark_dim(cairn_state *state, const char *name, unsigned marks);

/* Another piece of the state on this rank. Add its dimensions and fields as if it were a rank.
 * It may leave out those that every rank holds whole. */
int cairn_add_block(cairn_state *state, cairn_state **block);

/* dims lists up to 7 names, slowest first; "" is a scalar. data is this rank's dense tile, and may
 * be NULL if that is empty or will be bound. A field named like its one dimension is that
 * dimension's coordinate variable. */
int cairn_add_field(cairn_state *state, const char *name, cairn_type type, const char *dims,
                    void *data);

/* Points a field at other memory, at any time. first is the first owned element. strides has one
 * entry for each axis in memory, in elements, slowest first; they may be negative. NULL: dense. */
int cairn_bind(cairn_state *state, const char *field, void *first, const int64_t *strides);

/* marks: CAIRN_OPTIONAL, CAIRN_WRITE_ONLY or both. With field NULL, CAIRN_OPTIONAL lets the
 * state's whole file be missing. */
int cairn_mark_field(cairn_state *state, const char *field, unsigned marks);

/* Lets parts of a field have no owner. They are written as *value, of the field's type. */
int cairn_allow_holes(cairn_state *state, const char *field, const void *value);

/* Sets an attribute of a field or, with field NULL, of the file. The values are copied; for
 * CAIRN_TEXT, count is the number of characters. A write takes the attributes that the first
 * compute rank has at that moment. */
int cairn_set_attribute(cairn_state *state, const char *field, const char *name, cairn_type type,
                        int64_t count, const void *values);

/* Collective. Compares the ranks' descriptions, plans and allocates. The first write or read after
 * a change of description implies it. */
int cairn_prepare(cairn_io *io);

/* ---- MAPL's layouts: all local. A state that has one is written as MAPL would write it, and read
 * by MAPL's rules. ---- */

/* A cubed sphere has n columns, and the 6 n rows of all faces. */
typedef struct {
  int n, levels;                                  /* cells along a face, and layers */
  int nx, ny;                                     /* ranks; ny is a multiple of 6 */
  float stretch_factor, target_lat, target_lon;   /* degrees; a factor of 0 is no stretching */
  int lon_start, lon_count, lat_start, lat_count; /* this rank's block */
} cairn_cube;

/* Completes a cube. Its members that are 0 are taken from the rc file's <grid>.IM_WORLD and the
 * like (grid may be NULL), and then this rank's block is cut as MAPL cuts it. */
int cairn_find_cube(cairn_io *io, const char *grid, cairn_cube *cube);

/* Adds the dimensions "lon" and "lat" and, if the cube has levels, "lev" and "edge". */
int cairn_add_cube(cairn_state *state, const cairn_cube *cube);

/* Adds the dimension "tile". mask gives the compute rank that owns each tile, and a rank's arrays
 * hold its tiles in rising order. */
int cairn_add_tiles(cairn_state *state, int64_t length, const int *mask);

/* Ranks that the settings give to MAPL's own servers leave cairn_init at once, with MPI_COMM_NULL.
 * This gives the model's ranks and then those, for MAPL to run on, until cairn_finalize. It is
 * MPI_COMM_NULL on every other rank, and in a job without such servers. */
MPI_Comm cairn_server_comm(const cairn_io *io);

/* ---- Named files: all collective ---- */

/* Returns after the copy, or with `writers: 0` once the file is published. */
int cairn_write(cairn_state *state, const char *path);

/* Waits for pending writes, then fills the arrays, by name. A file that does not fit changes no
 * array; after a failed checksum or a disk error their values are undefined. */
int cairn_read(cairn_state *state, const char *path);

/* Of the files written between these two calls, none appears until all are durable. */
int cairn_begin_group(cairn_io *io);
int cairn_end_group(cairn_io *io);

/* Fails now if a later cairn_write to path would be refused. */
int cairn_check_path(cairn_io *io, const char *path);

/* ---- Asking a file. With path NULL, it is the state's file in the set that cairn_restore would
 * take. The state needs only its name. ---- */

/* Collective. *length is -1 if there is no such dimension, or no set. */
int cairn_ask_length(cairn_state *state, const char *path, const char *dim, int64_t *length);

/* Collective. Stores at most capacity values, converted to type; text gets a closing NUL if there
 * is room. *count is how many the file has, or -1 if there is no such attribute, or no set. */
int cairn_ask_attribute(cairn_state *state, const char *path, const char *field, const char *name,
                        cairn_type type, int64_t capacity, void *values, int64_t *count);

/* Local. Whether the last read or restore filled the field or, with field NULL, found the file. */
bool cairn_was_read(const cairn_state *state, const char *field);

/* ---- Checkpoint sets: all collective. If the settings name MAPL's restart and checkpoint files,
 * these calls use those instead, and *when tells cairn_restore the start time. ---- */

/* Writes every state, as one set. */
int cairn_checkpoint(cairn_io *io, const cairn_clock *now);

/* Restores the newest whole set. If there is none, *found is false and *when is left alone. */
int cairn_restore(cairn_io *io, cairn_clock *when, bool *found);

/* Call once a step. Checkpoints when one is due, and sets *stop when the model should then end. */
int cairn_step(cairn_io *io, const cairn_clock *now, bool *stop);

/* Gives the CAIRN_DUE_* reasons, or 0, on which the next cairn_step, with the same clock, will
 * act. A model can prepare its fields in between. */
int cairn_due(cairn_io *io, const cairn_clock *now, unsigned *reasons);

/* ---- Progress ---- */

/* Collective. Returns once everything written so far is durable. */
int cairn_wait(cairn_io *io);

/* Local. Moves pending data along without waiting, as cairn_step does too. */
int cairn_poll(cairn_io *io);

/* Local. The figures as of the last collective call; after cairn_wait they are complete. */
int cairn_get_stats(const cairn_io *io, cairn_stats *stats);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
