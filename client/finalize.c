#include "client/finalize.h"

#include "client/describe.h"
#include "client/instance.h"
#include "client/signals.h"
#include "comm/process.h"

#include <stdlib.h>
#include <unistd.h>

/* A hook stays registered after cairn_finalize, which only empties it. The model may make that call
 * from a hook of its own, while MPI or the C library is going through its list. */
struct end_hook {
  cairn_io *io;
  pid_t process; /* a child of fork has the hook too, but is no rank */
};

/* atexit, with an argument. The C++ ABI defines these, and every C library of Linux has them. */
int __cxa_atexit(void (*run)(void *), void *argument, void *library);
extern void *__dso_handle;

void finalize_close_network(cairn_io *io) {
  progress_stop(io);
  server_stop(io->server);
  network_close(&io->net);
}

void finalize_disconnect(cairn_io *io, const failure *parting) {
  progress_stop(io);
  if (is_root(io) && !is_inline(io))
    channel_send(&io->net.control, network_leader(&io->net), STOP,
                 stop_order_pack(&(stop_order){*parting}));
  finalize_close_network(io);
  mover_free(&io->mover);
  free(io->grants.by_writer);
  io->connected = false;
}

static void refuse_open_group(cairn_io *io) {
  if (io->pending.in_group)
    failure_set(&io->pending.commit.why, CAIRN_ERR_USAGE,
                "a group may be incomplete, so none of its files is published; call "
                "cairn_end_group before cairn_finalize");
}

/* Agrees, and names a rank that has come by MPI_Finalize. Returns whether all ranks are ending. */
static bool agree_to_end(cairn_io *io, bool by_mpi) {
  contribution mine = {.maxima = {by_mpi ? io->net.rank + 1 : 0}};
  call_agree(io, &mine);
  if (io->allreduce.calls_differed) return false;
  if (mine.maxima[0] > 0 && is_root(io))
    say("warning: rank %.0f called MPI_Finalize without cairn_finalize; finishing the checkpoints "
        "that are under way",
        mine.maxima[0] - 1);
  return true;
}

/* Every error is printed, since the handle that would hold its message is about to go. */
static void gather_errors(cairn_io *io, failure *first) {
  failure *errors[] = {first, &io->errors.background, &io->errors.unshared};
  if (io->errors.call.code && is_root(io) && returns_errors(io)) say("%s", io->errors.call.message);
  for (int n = 0; n < LENGTH(errors); n++) {
    if (errors[n]->code && is_root(io) && (io->errors.call.code || returns_errors(io)))
      say("%s", errors[n]->message);
    failure_keep_first(&io->errors.call, errors[n]);
    errors[n]->code = CAIRN_OK;
  }
}

/* It never touches the model's arrays: every write has copied them before it returned. */
static int finish(cairn_io *io, bool by_mpi) {
  TRY(call_begin(io, by_mpi ? "MPI_Finalize" : "cairn_finalize"));
  report_stray_settings(io);
  refuse_open_group(io);
  /* Ranks that are in another call get an error for the mismatch. This repeats until they come here
   * too. */
  while (!agree_to_end(io, by_mpi))
    if (!returns_errors(io)) return call_end(io);
  failure first = io->errors.call;
  io->errors.call.code = CAIRN_OK;
  write_commit(io);
  AWAIT(io, !io->mover.first);
  io->adapter.destination->finish(io);
  gather_errors(io, &first);
  int code = call_end(io);
  finalize_disconnect(io, &(failure){0});
  return code;
}

/* The newest hook runs first, so an instance ends before the one on whose communicator it was
 * started. */
static void on_mpi_finalize(void *value) {
  cairn_io *io = ((end_hook *)value)->io;
  free(value);
  if (!io) return;
  io->hooks.on_mpi_finalize = NULL;
  if (io->call.name) {
    failure_set(&io->errors.last, CAIRN_ERR_USAGE,
                "rank %d called MPI_Finalize in the middle of %s; end MPI from the model's own "
                "code, not from a signal handler or another thread",
                io->net.rank, io->call.name);
    abort_all(&io->errors.last);
  }
  io->hooks.outcome = finish(io, true);
  failure_set(&io->errors.last, CAIRN_ERR_USAGE,
              "a call came after MPI had ended; make it before MPI_Finalize");
}

/* Other compute ranks notice a silent root, but the writers would take it to be computing. */
static void on_exit_of_root(void *value) {
  end_hook own = *(end_hook *)value;
  free(value);
  if (!own.io) return;
  own.io->hooks.on_exit = NULL;
  if (own.process == getpid() && own.io->connected && !own.io->call.name)
    watchdog_say_goodbye(&own.io->net.watchdog, network_leader(&own.io->net));
}

static end_hook *hook_new(cairn_io *io) {
  return duplicate(&(end_hook){io, getpid()}, sizeof(end_hook));
}

void finalize_install_hooks(cairn_io *io) {
  process_at_mpi_finalize(on_mpi_finalize, io->hooks.on_mpi_finalize = hook_new(io));
  if (is_root(io) && !is_inline(io))
    __cxa_atexit(on_exit_of_root, io->hooks.on_exit = hook_new(io), &__dso_handle);
}

static void free_instance(cairn_io *io) {
  if (io->hooks.on_mpi_finalize) io->hooks.on_mpi_finalize->io = NULL;
  if (io->hooks.on_exit) io->hooks.on_exit->io = NULL;
  signals_remove(io->signals);
  for (int n = 0; n < io->state_count; n++) state_free(io->states[n]);
  free(io->states);
  names_free(&io->state_names);
  free(io->settings);
  free(io);
}

/* MPI_Finalize has finished the checkpoints, but has had no way to return their errors. */
static int finalize_without_mpi(cairn_io *io) {
  if (!returns_errors(io)) abort_all(&io->errors.last);
  if (io->net.rank == 0) say("%s", io->errors.last.message);
  free_instance(io);
  return CAIRN_ERR_USAGE;
}

int cairn_finalize(cairn_io *io) {
  if (!io) return CAIRN_OK;
  if (process_check_mpi("cairn_finalize", &io->errors.last)) return finalize_without_mpi(io);
  int code = io->connected ? finish(io, false) : io->hooks.outcome;
  bool ends_mpi = io->caller.started_mpi;
  comm_free(&io->with_servers);
  free_instance(io);
  if (ends_mpi) process_end_mpi();
  return code;
}
