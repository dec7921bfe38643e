/* The C side of the Fortran module: the calls whose arguments differ between the languages. They
 * are exported for the module alone. Lists of dimensions come fastest first, and "" stands for
 * NULL. */
#ifndef CLIENT_FORTRAN_FORTRAN_H
#define CLIENT_FORTRAN_FORTRAN_H

#include "client/cairn.h"
#include "common/box.h"

/* An array as Fortran sees it, fastest axis first. */
typedef struct {
  cairn_type type;
  int rank;
  int64_t truth; /* for a logical, the bits of .true.; otherwise 0 */
  int64_t parts; /* values in an element: 2 for a complex, and a string's length */
  bool given;    /* false for a null pointer */
  bool doubtful; /* the compiler's addresses contradict each other */
  int64_t shape[MAX_DIMS];
  char *first, *second[MAX_DIMS]; /* the first element, and the next along each axis */
} fortran_array;

#pragma GCC visibility push(default)

int cairn_f_init(MPI_Fint world, const char *path, bool returns, cairn_io **io, MPI_Fint *model);
/* Says whether the next call has an rc. */
void cairn_f_expect(cairn_io *io, bool returns);
/* After a call without one has failed. */
_Noreturn void cairn_f_abort(cairn_io *io);
/* Copies what there is room for, and gives the whole length. */
int cairn_f_error_message(const cairn_io *io, char *text, int room);

int cairn_f_add_indexed_dim(cairn_state *state, const char *name, int64_t length,
                            const int64_t *indices, int64_t count);
int cairn_f_add_field(cairn_state *state, const char *name, const char *dims,
                      const fortran_array *data);
int cairn_f_bind(cairn_state *state, const char *name, const fortran_array *data);
int cairn_f_mark_field(cairn_state *state, const char *name, unsigned marks);
int cairn_f_allow_holes(cairn_state *state, const char *name, cairn_type type, const void *value);
int cairn_f_set_attribute(cairn_state *state, const char *of, const char *name, cairn_type type,
                          int64_t count, const void *values);

int cairn_f_find_cube(cairn_io *io, const char *grid, cairn_cube *cube);
int cairn_f_add_cube(cairn_state *state, const cairn_cube *cube);
int cairn_f_server_comm(const cairn_io *io);

int cairn_f_read(cairn_state *state, const char *path);
int cairn_f_restore(cairn_io *io, cairn_clock *when, bool *found);
int cairn_f_was_read(const cairn_state *state, const char *name);
/* Refuses a length above most. */
int cairn_f_ask_length(cairn_state *state, const char *path, const char *name, int64_t most,
                       int64_t *length);
int cairn_f_ask_attribute(cairn_state *state, const char *path, const char *of, const char *name,
                          cairn_type type, int64_t capacity, void *values, int64_t *count);

#pragma GCC visibility pop
#endif
