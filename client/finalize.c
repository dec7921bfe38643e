/* The end of an instance: by cairn_finalize, or by MPI_Finalize or exit where the model has left
 * that out. */
#include "adapters/mapl/mapl.h"

#include <stdlib.h>
#include <unistd.h>

/* A hook stays registered after cairn_finalize, which only empties it. The model may make that call
 * from a hook of its own, while MPI or the C library is going through its list. */
struct hook {
  cairn_io *io;
  pid_t process; /* a child of fork has the hook too, but is no rank */
};

/* atexit, with an argument. The C++ ABI defines these, and every C library of Linux has them. */
int __cxa_atexit(void (*run)(void *), void *argument, void *library);
extern void *__dso_handle;

static void refuse_open_group(cairn_io *io) {
  if (io->group.open)
    failure_set(&io->group.why, CAIRN_ERR_USAGE,
                "a group may be incomplete, so none of its files is published; call "
                "cairn_end_group before cairn_finalize");
}

/* Votes, and names a rank that has come by MPI_Finalize. Returns whether all ranks are ending. */
static bool agree_to_end(cairn_io *io, bool by_mpi) {
  ballot mine = {.peaks = {by_mpi ? io->net.rank + 1 : 0}};
  call_agree(io, &mine);
  blob_free(&mine.payload);
  if (io->vote.calls_differed) return false;
  if (mine.peaks[0] > 0 && is_root(io))
    say("warning: rank %.0f called MPI_Finalize without cairn_finalize; finishing the checkpoints "
        "that are under way",
        mine.peaks[0] - 1);
  return true;
}

/* Every error is printed, since the handle that would hold its message is about to go. */
static void gather_errors(cairn_io *io, failure *first) {
  failure *errors[] = {first, &io->news, &io->unannounced};
  if (io->why.code && is_root(io) && returns_errors(io)) say("%s", io->why.message);
  for (int n = 0; n < LENGTH(errors); n++) {
    if (errors[n]->code && is_root(io) && (io->why.code || returns_errors(io)))
      say("%s", errors[n]->message);
    failure_keep_first(&io->why, errors[n]);
    errors[n]->code = CAIRN_OK;
  }
}

/* It never touches the model's arrays: every write has copied them before it returned. */
static int finish(cairn_io *io, bool by_mpi) {
  TRY(call_begin(io, by_mpi ? "MPI_Finalize" : "cairn_finalize"));
  report_stray_settings(io);
  refuse_open_group(io);
  /* Ranks that are in other calls are told of the mismatch, until they come here too. */
  while (!agree_to_end(io, by_mpi))
    if (!returns_errors(io)) return call_end(io);
  failure first = io->why;
  io->why.code = CAIRN_OK;
  write_commit(io);
  AWAIT(io, !io->mover.first);
  blob unread = {0};
  put_unread_states(io, &unread);
  call_query(io, FINISH, &unread, NULL);
  gather_errors(io, &first);
  int code = call_end(io);
  client_disconnect(io, &(failure){0});
  return code;
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, newest first, while all of MPI still
 * works. So an instance ends before the one on whose communicator it was started. */
static int on_mpi_finalize(MPI_Comm self, int key, void *value, void *unused) {
  (void)self, (void)key, (void)unused;
  cairn_io *io = ((hook *)value)->io;
  free(value);
  if (!io) return MPI_SUCCESS;
  io->on_mpi_finalize = NULL;
  if (io->call) {
    failure_set(&io->last, CAIRN_ERR_USAGE,
                "rank %d called MPI_Finalize in the middle of %s; end MPI from the model's own "
                "code, not from a signal handler or another thread",
                io->net.rank, io->call);
    abort_all(&io->last);
  }
  io->outcome_of_hook = finish(io, true);
  failure_set(&io->last, CAIRN_ERR_USAGE,
              "a call came after MPI had ended; make it before MPI_Finalize");
  return MPI_SUCCESS;
}

/* Other compute ranks notice a silent root, but the writers would take it to be computing. */
static void on_exit_of_root(void *value) {
  hook own = *(hook *)value;
  free(value);
  if (!own.io) return;
  own.io->on_exit = NULL;
  if (own.process == getpid() && own.io->connected && !own.io->call)
    watchdog_say_goodbye(&own.io->net.watchdog, own.io->net.writers.ranks[0]);
}

static hook *hook_new(cairn_io *io) { return duplicate(&(hook){io, getpid()}, sizeof(hook)); }

void finalize_install_hooks(cairn_io *io) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_mpi_finalize, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, io->on_mpi_finalize = hook_new(io));
  MPI_Comm_free_keyval(&key);
  if (is_root(io) && !is_inline(io))
    __cxa_atexit(on_exit_of_root, io->on_exit = hook_new(io), &__dso_handle);
}

static void free_instance(cairn_io *io) {
  if (io->on_mpi_finalize) io->on_mpi_finalize->io = NULL;
  if (io->on_exit) io->on_exit->io = NULL;
  signals_remove(io->signals);
  for (int n = 0; n < io->state_count; n++) {
    mapl_side_free(io->states[n]);
    state_free(io->states[n]);
  }
  free(io->states);
  names_free(&io->state_names);
  free(io);
}

/* MPI_Finalize has finished the checkpoints, but has had no way to return their errors. */
static int finalize_without_mpi(cairn_io *io) {
  if (!returns_errors(io)) abort_all(&io->last);
  if (io->net.rank == 0) say("%s", io->last.message);
  free_instance(io);
  return CAIRN_ERR_USAGE;
}

int cairn_finalize(cairn_io *io) {
  if (!io) return CAIRN_OK;
  if (check_mpi_unfinished("cairn_finalize", &io->last)) return finalize_without_mpi(io);
  int code = io->connected ? finish(io, false) : io->outcome_of_hook;
  bool ends_mpi = io->caller.started_mpi;
  if (io->mapl.with_servers != MPI_COMM_NULL) MPI_Comm_free(&io->mapl.with_servers);
  free_instance(io);
  if (ends_mpi) MPI_Finalize();
  return code;
}
