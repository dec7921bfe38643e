/* What the core leaves open, so that it can work inside a framework and know nothing of it. It asks
 * three things:
 *
 * 1. Which ranks have which role: `adapter`.
 * 2. Which files a state becomes: `state_layout`, and the adapter's `storage` for their format.
 * 3. Where a checkpoint goes: `destination`.
 *
 * By default `writers` decides the roles, a state is one file, and a checkpoint is a set. The
 * tables are constants. choose_adapter.c chooses the adapter and its destination from the settings.
 * A state gets its layout from a public call of the adapter, such as cairn_add_cube. */
#ifndef CLIENT_ADAPTER_H
#define CLIENT_ADAPTER_H

#include "client/state.h"
#include "config/load.h"

/* Each state has one. It is the plain layout until one of an adapter's calls changes it. The
 * functions are steps of a collective call unless they say otherwise, and `now` may be NULL. */
struct state_layout {
  /* What stands for the state when that is one whole file, bound to the model's present arrays.
   * After an error it is the state itself, whose write or read then fails as any would. */
  model_state *(*as_one_file)(model_state *state, const cairn_clock *now);
  /* Reads a named file, and ends with read_conclude. */
  int (*read)(model_state *state, const char *path, const cairn_clock *now);

  /* The rest may be NULL. This checks the state's file in a set that is about to be read. */
  int (*check_file_of_set)(model_state *state);
  /* Local. After a read, tells the state what was found by those that stand for it. */
  void (*take_read)(model_state *state);
  /* Local. Frees layout_data. */
  void (*free)(model_state *state);
};

/* The work of the calls that take all states together. Each is a step of a collective call. */
typedef struct {
  int (*prepare)(cairn_io *io);
  /* `by_model` is true for cairn_checkpoint, and false for one that cairn_step has found due. */
  int (*checkpoint)(cairn_io *io, const cairn_clock *now, bool by_model);
  int (*restore)(cairn_io *io, cairn_clock *when, bool *found);
  /* At the end of the run. It sends the leader FINISH, and warns of states that were never read. */
  int (*finish)(cairn_io *io);
  /* Then a new checkpoint would hide those that a failed restore could not use. */
  bool newest_is_restored;
} destination;

typedef struct {
  int count;
  const int *node; /* of each rank: the lowest rank on it */
  int serving;     /* so many of the last came by cairn_serve, and must become writers */
} job_ranks;

typedef struct {
  /* On rank 0, before the settings are shared. It may change `writers` and `inline_writers`, and
   * add notes. If this is NULL, every rank is ROLE_EITHER. */
  int (*assign_roles)(settings *chosen, const job_ranks *job, rank_role *roles, failure *why);
  /* On rank 0, once the writers are chosen from `ranks`. It may be NULL. */
  int (*check_model_size)(const settings *chosen, int computing, int ranks, failure *why);
  /* A new state's format and compression. */
  storage (*storage)(const settings *chosen, const char *state);
  const destination *destination;
} adapter;

/* The settings are loaded before an adapter can be chosen, so this one dialect reads the keys of
 * all. */
const settings_dialect *choose_dialect(void);
adapter choose_adapter(const settings *chosen);

#endif
