/* What a cairn_io holds. Each part belongs to the module that declares its type. cairn_init makes
 * the instance, and cairn_finalize frees it with all its states. */
#ifndef CLIENT_INSTANCE_H
#define CLIENT_INSTANCE_H

#include "client/adapter.h"
#include "client/call.h"
#include "client/errors.h"
#include "client/finalize.h"
#include "client/init.h"
#include "client/leader_link.h"
#include "client/mover.h"
#include "client/prepare.h"
#include "client/progress.h"
#include "client/scheduler.h"
#include "client/state.h"
#include "client/write.h"
#include "server/server.h"

struct cairn_io {
  caller caller;
  settings *settings;
  adapter adapter;

  network net;
  MPI_Comm with_servers; /* what cairn_server_comm gives */
  bool connected;        /* false on a writer rank, and after a failed cairn_init */
  server *server;        /* on a rank that writes */
  uint64_t signals;      /* those that it handles */

  model_state **states;
  int state_count;
  names state_names;
  int numbered; /* how many states have a number: the model's, and those that layouts have made */

  current_call call;
  call_errors errors;
  allreduce allreduce;
  cairn_stats stats; /* as of the last allreduce, and so alike on every rank */
  leader_link leader;
  awaited_grants grants;
  pending_commit pending;
  mover mover;
  progress_thread progress;
  scheduler scheduler;
  end_hooks hooks;
};

static inline bool is_root(const cairn_io *io) { return io->net.compute.index == 0; }
static inline bool is_inline(const cairn_io *io) { return io->settings->writers.count == 0; }

static inline bool returns_errors(const cairn_io *io) {
  return io->settings->return_errors || io->caller.return_errors;
}

#endif
