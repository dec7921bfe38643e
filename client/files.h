/* The steps by which a collective call writes, reads or asks a file. Each leaves its error in
 * io->why on every rank. */
#ifndef CLIENT_FILES_H
#define CLIENT_FILES_H

#include "client/state.h"
#include "store/inquiry.h"

/* write.c. It takes a path for a named file, or else a set's clock. Between them, the two write one
 * publication. */
int write_states(cairn_io *io, model_state **states, int count, const char *path,
                 const cairn_clock *now);
int write_commit(cairn_io *io);
void require_no_group(cairn_io *io);
/* Takes the model's own state, not its image. */
void require_sound(const model_state *state, bool for_set);
/* One named file, as cairn_write does within its call. */
int write_named(model_state *state, const char *path);

/* read.c. A read is these three steps; the leader's answer to a map comes between the first two. */
int read_prepare(cairn_io *io, model_state **states, int count);
/* Takes from that answer which fields each state has in its file. */
int read_take_maps(model_state **states, int count, blob *answer);
int read_values(cairn_io *io, model_state **states, int count);

typedef struct {
  model_state *state;
  const char *path;
  file_version inspected; /* which the file must still be; all 0 if it has not been asked */
} named_read;
/* The first two steps, for files that are read together. `remedy` ends the error for a missing
 * field. */
int read_map_named(cairn_io *io, const named_read *files, int count, const char *remedy);

/* ask.c. With path NULL it asks the state's file in the set. For each question the answer has what
 * inquiry_answer puts. The caller frees it. version may be NULL. */
int ask_file(model_state *state, const char *path, const question *asked, int count, blob *answer,
             file_version *version);

/* checkpoint.c. What cairn_checkpoint does within its call, with reasons 0, and cairn_step when one
 * is due. */
int checkpoint_write(cairn_io *io, const cairn_clock *now, unsigned reasons);
/* For cairn_finalize: reports, or puts in its order, the states that may never have been read. */
void put_unread_states(cairn_io *io, blob *order);

#endif
