/* Writing, as a compute rank does it: wait for the buffer, copy, agree, send. Nothing is sent
 * before all ranks agree, so the writers never see a call that was refused. */
#include "client/client.h"
#include "common/system.h"

static bool any_leaving(model_state *const *states, int count) {
  for (int n = 0; n < count; n++)
    if (states[n]->writes.queued) return true;
  return false;
}

static bool all_packed(model_state *const *states, int count) {
  for (int n = 0; n < count; n++)
    if (states[n]->writes.packed < states[n]->writes.message_count) return false;
  return true;
}

/* Returns this rank's term of the replicas' balance. */
static uint64_t take_snapshots(cairn_io *io, model_state **states, int count) {
  if (io->why.code || !all_prepared(states, count)) return 0;
  for (int n = 0; n < count; n++)
    if (state_check_bound(states[n], false, &io->why)) return 0;
  double began = seconds_now();
  AWAIT(io, !any_leaving(states, count));
  io->commit.waited += seconds_now() - began;
  uint64_t balance = 0;
  for (int n = 0; n < count; n++) {
    flow_snapshot(&states[n]->writes);
    balance += replicas_balance(states[n]);
  }
  return balance;
}

static void order_write(model_state *state, const char *path, const cairn_clock *now) {
  double ago = seconds_now() - state->io->call_began;
  blob order = {0};
  blob_put_int(&order, state->number);
  PUT(&order, ago);
  PUT(&order, state->overwrite);
  put_path(&order, path);
  attributes_put(&order, &state->attributes);
  if (!path) PUT(&order, *now);
  root_order(state->io, WRITE, &order);
  blob_free(&order);
}

int write_states(cairn_io *io, model_state **states, int count, const char *path,
                 const cairn_clock *now) {
  uint64_t balance;
  for (bool planned = true; planned;) {
    balance = take_snapshots(io, states, count);
    TRY(prepare_states(io, states, count, &balance, &planned));
  }
  if (balance) TRY(replicas_blame(io, states, count));
  for (int n = 0; n < count; n++) {
    if (is_root(io)) order_write(states[n], path, now);
    mover_add(&io->mover, &states[n]->writes);
  }
  io->group.begun = true;
  mover_progress(&io->mover);
  if (!is_inline(io) && !io->settings.snapshot_memory) return CAIRN_OK;
  AWAIT(io, all_packed(states, count));
  /* Inline writers work only inside this call, and the model may use HDF5 itself after it. */
  return is_inline(io) ? call_wait(io) : call_agree(io, NULL);
}

int write_commit(cairn_io *io) {
  io->commit.stall += seconds_now() - io->call_began;
  blob order = {0};
  PUT(&order, io->commit);
  blob_put_failure(&order, &io->group.why);
  bool begun = io->group.begun;
  if (begun) root_order(io, COMMIT, &order);
  blob_free(&order);
  io->commit = (commit_order){0};
  io->group.open = io->group.begun = false;
  io->group.why.code = CAIRN_OK;
  return begun && is_inline(io) ? call_wait(io) : io->why.code;
}

int write_named(model_state *state, const char *path) {
  cairn_io *io = state->io;
  require_path(io, path);
  int code = write_states(io, &state, 1, path, NULL);
  if (!io->group.open) return code ? code : write_commit(io);
  if (code && !io->group.why.code)
    failure_set(&io->group.why, code, "no file of the group is published, because of this: %s",
                io->why.message);
  return code;
}

void require_no_group(cairn_io *io) {
  if (io->group.open && !io->why.code)
    failure_set(&io->why, CAIRN_ERR_USAGE, "%s cannot be in a group; call cairn_end_group first",
                io->call);
}

void require_sound(const model_state *state, bool for_set) {
  if (!state->io->why.code) state_check_sound(state, for_set, &state->io->why);
}
