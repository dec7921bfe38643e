/* A state on one compute rank: what the model said of it, and the plan made from that. */
#ifndef CLIENT_STATE_H
#define CLIENT_STATE_H

#include "client/cairn.h"
#include "client/flow.h"
#include "common/attributes.h"
#include "common/tile.h"
#include "common/view.h"

typedef struct {
  bool given;
  char *first;
  bool strided;
  int64_t strides[MAX_DIMS]; /* by axis, in elements */
  int64_t truth;             /* for a Fortran logical, the bits of .true. */
} binding;

/* The model's handle is one block of a state. The arrays are by dimension and by field, and may be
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

typedef struct mapl_side mapl_side;

struct model_state {
  cairn_io *io;
  int number;
  mapl_side *mapl; /* NULL unless it has MAPL's layout or files */
  bool overwrite;  /* whether a named file may be replaced */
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
  pages snapshot;

  bool found, *was_read;
  int was_read_count;

  /* Failed calls that would make a checkpoint of it wrong. Each lasts until it is made good. */
  bool bind_failed, read_failed, restore_failed;
  char *unread_path; /* of the last cairn_read, if that failed */
};

/* With one block. It is not among the model's states until it is put there. */
model_state *state_new(cairn_io *io, const char *name, int number);
/* Ends a local call on a state, whose name it adds to any error. */
int state_result(model_state *state, int code, failure *why);

const binding *state_binding(const model_state *state, int block, int field);

/* Gives every block an entry for every dimension and field, and checks what it can alone. */
int state_complete(model_state *state, failure *why);
/* Refuses a state that a failed call may have left wrong. */
int state_check_sound(const model_state *state, bool for_set, failure *why);
/* Refuses a field that has a tile but no memory. */
int state_check_bound(const model_state *state, bool reading, failure *why);

/* Where one layer group of a part lies in the model's array. */
view piece_view(const model_state *state, int field, int64_t layer_group, const part *of);
int64_t view_bytes(const view *values);

void state_forget_plan(model_state *state);
void state_free(model_state *state);

#endif
