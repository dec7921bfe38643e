/* The steps by which a collective call writes, reads or asks a file. Each leaves its error in
 * io->why on every rank. */
#ifndef CLIENT_FILES_H
#define CLIENT_FILES_H

#include "client/state.h"
#include "server/store/inquiry.h"

/* write.c. path is NULL for a set. Between them, the two write one publication. */
int write_states(cairn_io *io, component **states, int count, const char *path);
int write_commit(cairn_io *io);
void require_no_group(cairn_io *io);
/* One named file, as cairn_write does within its call. */
int write_named(component *state, const char *path);

/* read.c */
int read_prepare(cairn_io *io, component **states, int count);
/* Takes from the leader's answer which fields each state has there, and reads them. */
int read_mapped(cairn_io *io, component **states, int count, blob *answer);
int read_named(component *state, const char *path);

/* ask.c. Gives the first number of the answer; the caller frees the rest. */
int64_t ask_file(component *state, const char *path, const question *asked, blob *answer);

/* checkpoint.c. What cairn_checkpoint does within its call, with reasons 0, and cairn_step when one
 * is due. */
int checkpoint_write(cairn_io *io, const cairn_clock *now, unsigned reasons);

#endif
