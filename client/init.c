/* Starting an instance, and taking its network down again. */
#include "adapters/mapl/mapl.h"
#include "common/system.h"
#include "store/paths.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The model may change its working directory, and a writer's may differ from the start. */
static int anchor(char *path, failure *why) {
  if (!*path) return CAIRN_OK;
  char *whole = path_absolute(path);
  size_t length = strlen(whole);
  while (length > 1 && whole[length - 1] == '/') whole[--length] = '\0';
  int code = CAIRN_OK;
  if (length < SETTING_PATH)
    memcpy(path, whole, length + 1);
  else
    code = FAIL(why, CAIRN_ERR_SETTING, "%.200s...: use a shorter path", whole);
  free(whole);
  return code;
}

static int read_settings(settings *out, const char *path, failure *why) {
  TRY(settings_load(out, path, why));
  char *paths[] = {out->directory, out->start_from, out->stop_file, out->stats_file,
                   out->trace_file};
  for (int n = 0; n < LENGTH(paths); n++) TRY(anchor(paths[n], why));
  return CAIRN_OK;
}

static int start_server(cairn_io *io, failure *why) {
  const settings *chosen = &io->settings;
  server_options options = {
      .memory = chosen->writer_memory,
      .directory = chosen->directory,
      .start_from = chosen->start_from,
      .directory_given = chosen->directory_given,
      .retention = {chosen->keep, chosen->keep_every, chosen->schedule.calendar},
      .overwrite = chosen->overwrite,
      .allow_narrowing = chosen->allow_narrowing,
      .hints = chosen->hints,
      .log = chosen->log,
      .stats_file = chosen->stats_file,
      .trace_file = chosen->trace_file};
  return server_start(&io->server, &io->net, &options, why);
}

/* Collective over all ranks, so that one that cannot start its threads fails cairn_init on all. */
static int start_threads(cairn_io *io) {
  network *net = &io->net;
  failure why = {0};
  if (net->writers.index >= 0) start_server(io, &why);
  if (net->compute.index >= 0 && !why.code) background_start(io, &why);
  int failed = why.code ? net->rank : INT_MAX;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, net->data);
  if (failed == INT_MAX) return CAIRN_OK;
  failure_set(&io->last, why.code, "rank %d %s", net->rank, why.message);
  MPI_Bcast(&io->last, sizeof io->last, MPI_BYTE, failed, net->data);
  return io->last.code;
}

static void release(cairn_io *io) {
  background_stop(io);
  server_stop(io->server);
  network_close(&io->net);
}

void client_disconnect(cairn_io *io, const failure *parting) {
  background_stop(io);
  if (is_root(io) && !is_inline(io)) {
    blob order = {0};
    blob_put_failure(&order, parting);
    post_send(&io->net.mail, io->net.writers.ranks[0], STOP, &order);
    blob_free(&order);
  }
  release(io);
  free(io->mover.open_sends);
  free(io->grants);
  io->connected = false;
}

/* For an error that every rank has in io->last. */
static int refuse_to_start(cairn_io *io) {
  if (!returns_errors(io)) abort_from(io, io->net.rank == 0);
  release(io);
  return io->last.code;
}

/* Finds at the start, not hours later, a directory that cannot be written. */
static int connect_model(cairn_io *io) {
  io->connected = true;
  client_lock(io);
  io->mover = (mover){.net = &io->net, .open_sends = NEW(int, io->net.writers.count)};
  client_unlock(io);
  io->vote.net = &io->net;
  io->grants = NEW(blob, io->net.writers.count);
  scheduler_start(io);
  TRY(call_begin(io, "cairn_init"));
  io->all_arrived = true;
  call_query(io, OPEN, &(blob){0}, NULL);
  TRY(call_end(io));
  finalize_install_hooks(io);
  return CAIRN_OK;
}

static int take_role(cairn_io *io, MPI_Comm world, MPI_Comm *model) {
  bool computes = io->net.compute.index >= 0;
  MPI_Comm_split(world, computes ? 0 : MPI_UNDEFINED, io->net.rank, model);
  if (io->net.data == MPI_COMM_NULL) {
    io->signals = 0; /* it may finalize long before the job ends, so it keeps the handlers */
    return CAIRN_OK;
  }
  MPI_Comm_split(io->net.data, io->net.writers.index >= 0 ? 0 : MPI_UNDEFINED, io->net.rank,
                 &io->net.writers_comm);
  int code = start_threads(io);
  if (code) {
    refuse_to_start(io);
  } else {
    code = computes ? connect_model(io)
                    : server_run(io->server, signals_caught, io->signals, &io->last);
    if (code || !computes) client_disconnect(io, &io->last);
  }
  if (code && computes) MPI_Comm_free(model);
  return code;
}

int check_mpi_unfinished(const char *call, failure *why) {
  int finished;
  MPI_Finalized(&finished);
  if (!finished) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s came after MPI had ended; call it before MPI_Finalize, and before the "
              "cairn_finalize of an instance that started MPI",
              call);
}

bool client_start_mpi(void) {
  int started, level;
  failure why;
  if (check_mpi_unfinished("cairn_init", &why)) abort_all(&why);
  MPI_Initialized(&started);
  if (!started) MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  return !started;
}

/* One rank reads the settings, since launchers do not give every node the same environment. */
static int meet(cairn_io *io, MPI_Comm world, const char *config_path) {
  MPI_Comm_rank(world, &io->net.rank);
  if (io->net.rank == 0) io->last.code = read_settings(&io->settings, config_path, &io->last);
  arrival_await(io, world, config_path);
  network_open(&io->net, world);
  return roles_assign(io);
}

/* Meeting may take long, and a scheduler's SIGUSR1 must not kill a rank that does not yet know the
 * settings. Writers take the signals too, or the launcher's would kill them. */
static int meet_and_take_signals(cairn_io *io, MPI_Comm world, const char *config_path) {
  const uint64_t usual = UINT64_C(1) << SIGUSR1;
  unsigned usual_seen = signals_caught(usual);
  uint64_t meanwhile = signals_install(usual, false);
  int code = meet(io, world, config_path);
  if (!code) {
    uint64_t chosen = io->settings.signals;
    io->scheduler.signals_seen =
        signals_caught(chosen & ~usual) + (chosen & usual ? usual_seen : 0);
    io->signals = signals_install(chosen, is_root(io));
  }
  signals_remove(meanwhile);
  return code;
}

/* With no MPI to share them, each rank finds in the settings how to report that. */
static int refuse_without_mpi(cairn_io *io, const char *config_path) {
  settings_load(&io->settings, config_path, &(failure){0});
  if (!returns_errors(io)) abort_all(&io->last);
  return io->last.code;
}

int client_init(MPI_Comm world, const char *config_path, caller who, cairn_io **out,
                MPI_Comm *model) {
  cairn_io *io = *out = NEW(cairn_io, 1);
  io->caller = who;
  *model = io->mapl.with_servers = MPI_COMM_NULL;
  if (check_mpi_unfinished("cairn_init", &io->last)) return refuse_without_mpi(io, config_path);
  io->caller.started_mpi |= client_start_mpi();
  if (meet_and_take_signals(io, world, config_path)) return refuse_to_start(io);
  return take_role(io, world, model);
}

int cairn_init(MPI_Comm world, const char *config_path, cairn_io **io, MPI_Comm *model) {
  return client_init(world, config_path, (caller){0}, io, model);
}
