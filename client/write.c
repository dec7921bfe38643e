#include "client/write.h"

#include "client/instance.h"
#include "client/replicas.h"
#include "common/system.h"

#include <stdlib.h>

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

/* Returns this rank's term of a sum that is 0 if all replicas agree; see replicas.h. */
static uint64_t take_snapshots(cairn_io *io, model_state **states, int count) {
  if (io->errors.call.code || !all_prepared(states, count)) return 0;
  for (int n = 0; n < count; n++)
    if (state_check_bound(states[n], false, &io->errors.call)) return 0;
  double began = seconds_now();
  AWAIT(io, !any_leaving(states, count));
  io->pending.commit.waited += seconds_now() - began;
  uint64_t balance = 0;
  for (int n = 0; n < count; n++) {
    flow_snapshot(&states[n]->writes);
    balance += replicas_balance(states[n]);
  }
  return balance;
}

static void order_write(model_state *state, const char *path, const cairn_clock *now) {
  cairn_io *io = state->io;
  char *whole = path_for_leader(path);
  write_order order = {.state = state->number,
                       .path = whole,
                       .clock = now ? *now : (cairn_clock){0},
                       .overwrite = state->overwrite,
                       .seconds_ago = seconds_now() - io->call.began,
                       .attributes = state->attributes};
  leader_link_send(&io->leader, &io->net, WRITE, write_order_pack(&order));
  free(whole);
}

int write_states(cairn_io *io, model_state **states, int count, const char *path,
                 const cairn_clock *now) {
  uint64_t balance;
  bool replanned;
  /* Only the allreduce shows whether another rank has changed a state. Its new plan then needs a
   * new snapshot. */
  do {
    balance = take_snapshots(io, states, count);
    TRY(agree_and_prepare(io, states, count, &balance, &replanned));
  } while (replanned);
  if (balance) TRY(replicas_blame(io, states, count));
  for (int n = 0; n < count; n++) {
    if (is_root(io)) order_write(states[n], path, now);
    mover_add(&io->mover, &states[n]->writes);
  }
  io->pending.has_files = true;
  mover_progress(&io->mover);
  if (!is_inline(io) && !io->settings->snapshot_memory) return CAIRN_OK;
  /* The buffer is smaller than the state, so the rest is packed as earlier messages leave. */
  AWAIT(io, all_packed(states, count));
  /* Inline writers work only inside this call, and the model may use HDF5 itself after it. */
  return is_inline(io) ? call_wait(io) : call_agree(io, NULL);
}

int write_commit(cairn_io *io) {
  io->pending.commit.stall += seconds_now() - io->call.began;
  bool has_files = io->pending.has_files;
  if (has_files)
    leader_link_send(&io->leader, &io->net, COMMIT, commit_order_pack(&io->pending.commit));
  io->pending = (pending_commit){0};
  return has_files && is_inline(io) ? call_wait(io) : io->errors.call.code;
}

int write_commit_set(cairn_io *io, const cairn_clock *now, bool permanent) {
  io->pending.commit.clock = *now;
  io->pending.commit.permanent = permanent;
  return write_commit(io);
}

int write_named(model_state *state, const char *path) {
  cairn_io *io = state->io;
  require_path(io, path);
  int code = write_states(io, &state, 1, path, NULL);
  if (!io->pending.in_group) return code ? code : write_commit(io);
  if (code && !io->pending.commit.why.code)
    failure_set(&io->pending.commit.why, code,
                "no file of the group is published, because of this: %s", io->errors.call.message);
  return code;
}

void write_begin_group(cairn_io *io) { io->pending.in_group = true; }

int write_commit_or_drop(cairn_io *io) {
  failure_keep_first(&io->pending.commit.why, &io->errors.call);
  return write_commit(io);
}

void require_no_group(cairn_io *io) {
  if (io->pending.in_group && !io->errors.call.code)
    failure_set(&io->errors.call, CAIRN_ERR_USAGE,
                "%s cannot be in a group; call cairn_end_group first", io->call.name);
}

void require_sound(const model_state *state, bool for_set) {
  if (!state->io->errors.call.code) state_check_sound(state, for_set, &state->io->errors.call);
}
