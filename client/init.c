#include "client/init.h"

#include "client/instance.h"
#include "client/roles.h"
#include "client/signals.h"
#include "comm/arrival.h"
#include "comm/process.h"
#include "common/system.h"
#include "store/paths.h"

#include <signal.h>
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
  TRY(settings_load(out, choose_dialect(), path, why));
  char *paths[] = {out->directory, out->start_from, out->stop_file, out->stats_file,
                   out->trace_file};
  for (int n = 0; n < LENGTH(paths); n++) TRY(anchor(paths[n], why));
  return CAIRN_OK;
}

static int start_server(cairn_io *io, failure *why) {
  const settings *chosen = io->settings;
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
  if (net->compute.index >= 0 && !why.code) progress_start(io, &why);
  if (why.code) failure_set(&io->errors.last, why.code, "rank %d %s", net->rank, why.message);
  return network_share_failure(net, &io->errors.last);
}

/* For an error that every rank has in io->errors.last. */
static int refuse_to_start(cairn_io *io) {
  if (!returns_errors(io)) abort_from(io, io->net.rank == 0);
  finalize_close_network(io);
  return io->errors.last.code;
}

/* Finds at the start, not hours later, a directory that cannot be written. */
static int connect_model(cairn_io *io) {
  io->connected = true;
  progress_lock(io);
  io->mover = mover_start(&io->net);
  progress_unlock(io);
  io->allreduce.net = &io->net;
  io->grants.by_writer = NEW(blob, io->net.writers.count);
  scheduler_start(io);
  TRY(call_begin(io, "cairn_init"));
  io->call.all_arrived = true;
  call_query(io, OPEN, NO_BODY, NULL);
  TRY(call_end(io));
  finalize_install_hooks(io);
  return CAIRN_OK;
}

static int take_role(cairn_io *io, MPI_Comm world, MPI_Comm *model) {
  bool computes = io->net.compute.index >= 0;
  *model = comm_of_members(world, computes);
  if (io->net.data == MPI_COMM_NULL) {
    io->signals = 0; /* it may finalize long before the job ends, so it keeps the handlers */
    return CAIRN_OK;
  }
  int code = start_threads(io);
  if (code) {
    refuse_to_start(io);
  } else {
    code = computes ? connect_model(io)
                    : server_run(io->server, signals_caught, io->signals, &io->errors.last);
    if (code || !computes) finalize_disconnect(io, &io->errors.last);
  }
  if (code) comm_free(model);
  return code;
}

typedef struct {
  settings *chosen;
  const char *path;
  bool is_read;
} early_settings;

/* For a rank that waits long for the others, before rank 0 has shared the settings. */
static timeouts find_timeouts(void *context) {
  const early_settings *early = context;
  if (!early->is_read) settings_load(early->chosen, choose_dialect(), early->path, &(failure){0});
  return (timeouts){early->chosen->timeout, early->chosen->compute_timeout};
}

/* One rank reads the settings, since launchers do not give every node the same environment. */
static int meet(cairn_io *io, MPI_Comm world, const char *config_path) {
  io->net.rank = process_rank(world);
  if (io->net.rank == 0)
    io->errors.last.code = read_settings(io->settings, config_path, &io->errors.last);
  arrival_await(world, find_timeouts,
                &(early_settings){io->settings, config_path, io->net.rank == 0});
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
    uint64_t chosen = io->settings->signals;
    io->scheduler.signals_seen =
        signals_caught(chosen & ~usual) + (chosen & usual ? usual_seen : 0);
    io->signals = signals_install(chosen, is_root(io));
  }
  signals_remove(meanwhile);
  return code;
}

/* With no MPI to share them, each rank finds in the settings how to report that. */
static int refuse_without_mpi(cairn_io *io, const char *config_path) {
  settings_load(io->settings, choose_dialect(), config_path, &(failure){0});
  if (!returns_errors(io)) abort_all(&io->errors.last);
  return io->errors.last.code;
}

int client_init(MPI_Comm world, const char *config_path, caller who, cairn_io **out,
                MPI_Comm *model) {
  cairn_io *io = *out = NEW(cairn_io, 1);
  io->caller = who;
  io->settings = allocate(1, choose_dialect()->size);
  *model = io->with_servers = MPI_COMM_NULL;
  if (process_check_mpi("cairn_init", &io->errors.last)) return refuse_without_mpi(io, config_path);
  io->caller.started_mpi |= process_start_mpi();
  if (meet_and_take_signals(io, world, config_path)) return refuse_to_start(io);
  return take_role(io, world, model);
}

int cairn_init(MPI_Comm world, const char *config_path, cairn_io **io, MPI_Comm *model) {
  return client_init(world, config_path, (caller){0}, io, model);
}
