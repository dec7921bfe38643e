/* A state on one compute rank: what the model said of it, and the plan made from that. The instance
 * owns the model's states, and a layout owns any that it makes. The arrays stay the model's. */
#ifndef CLIENT_STATE_H
#define CLIENT_STATE_H

#include "client/cairn.h"
#include "client/flow.h"
#include "common/attributes.h"
#include "common/tile.h"

/* Where a block has a field's values. */
typedef struct {
  bool given;
  char *first;
  bool strided;
  int64_t strides[MAX_DIMS]; /* by axis, in elements */
  int64_t truth;             /* for a Fortran logical, the bits of .true. */
} binding;

/* The model's handle is one block of a state: one of the pieces of the domain that the rank owns.
 * The arrays are by dimension and by field, and may be
 * shorter than the schema's until the state is prepared. */
struct cairn_state {
  model_state *of;
  selection *selections;
  binding *bindings;
  int selection_count, binding_count;
};

/* A tile of this rank that other blocks or ranks hold too. */
typedef struct {
  int slab, block;
  uint64_t tile;
  int64_t weight; /* as in a part */
  parts parts;
} replica;

typedef struct state_layout state_layout;

struct model_state {
  cairn_io *io;
  int number;
  const state_layout *layout; /* see adapter.h */
  void *layout_data;          /* the layout's own */
  bool overwrite;             /* whether a named file may be replaced */
  schema schema;
  attributes attributes;
  cairn_state **blocks;
  int block_count;
  /* The first block that gave each dimension and field, for those that leave it out. */
  int *dim_givers, *field_givers;
  int dim_giver_count, field_giver_count;

  bool prepared;
  plan plan;
  parts parts;
  replica *replicas;
  int replica_count;
  int *credits; /* by writer */
  flow writes, reads;
  pages snapshot; /* the buffer of both flows */

  bool found, *was_read; /* by the last read; the latter is by field */
  int was_read_count;

  /* Failed calls that would make a checkpoint of it wrong. Each lasts until it is made good. */
  bool bind_failed, read_failed, restore_failed;
  char *unread_path; /* of the last cairn_read, if that failed */
};

static inline const binding *state_binding(const model_state *state, int block, int field) {
  const binding *own = &state->blocks[block]->bindings[field];
  return own->given ? own : &state->blocks[state->field_givers[field]]->bindings[field];
}

/* Gives every block an entry for every dimension and field, and checks what it can alone. */
int state_complete(model_state *state, failure *why);
/* Refuses a state that a failed call may have left wrong. */
int state_check_sound(const model_state *state, bool for_set, failure *why);
/* Refuses a field that has a tile but no memory. */
int state_check_bound(const model_state *state, bool reading, failure *why);

void state_forget_plan(model_state *state);
void state_free(model_state *state);

#endif
