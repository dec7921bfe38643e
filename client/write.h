/* Writing, as a compute rank does it: wait for the buffer, copy, agree, send. Nothing is sent
 * before all ranks agree, so the writers never see a call that was refused. These are steps of a
 * collective call. */
#ifndef CLIENT_WRITE_H
#define CLIENT_WRITE_H

#include "client/state.h"
#include "comm/orders.h"

/* The files written since the last commit, which are published together. */
typedef struct {
  bool in_group;  /* so write_named does not commit */
  bool has_files; /* the leader has had one */
  commit_order commit;
} pending_commit;

/* A file for each state. It takes a path for a named file, or else a set's clock. */
int write_states(cairn_io *io, model_state **states, int count, const char *path,
                 const cairn_clock *now);
/* Has the leader publish the pending files, and ends any group. */
int write_commit(cairn_io *io);
/* Commits them as a set. */
int write_commit_set(cairn_io *io, const cairn_clock *now, bool permanent);

/* One named file, which is committed unless it is in a group. A failure there drops the group. */
int write_named(model_state *state, const char *path);
void write_begin_group(cairn_io *io);
/* For a group that lies within one call: drops it if that call has failed in any way. */
int write_commit_or_drop(cairn_io *io);

void require_no_group(cairn_io *io);
/* Takes the model's own state, not one that its layout has made. */
void require_sound(const model_state *state, bool for_set);

#endif
