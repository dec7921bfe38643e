/* Starting and stopping. */
#include "client/mapl.h"
#include "common/system.h"
#include "server/store/paths.h"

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

static void start_server(cairn_io *io) {
  const settings *chosen = &io->settings;
  server_options options = {.memory = chosen->writer_memory,
                            .directory = chosen->directory,
                            .start_from = chosen->start_from,
                            .directory_given = chosen->directory_given,
                            .keep = chosen->keep,
                            .overwrite = chosen->overwrite,
                            .allow_narrowing = chosen->allow_narrowing,
                            .hints = chosen->hints,
                            .log = chosen->log,
                            .stats_file = chosen->stats_file,
                            .trace_file = chosen->trace_file};
  failure why;
  if (io->net.writers.index >= 0 && server_start(&io->server, &io->net, &options, &why))
    abort_job(io->net.data, &why);
}

/* Collective over all ranks. `parting` is for the writer ranks to return. */
static void disconnect(cairn_io *io, const failure *parting) {
  background_stop(io);
  if (is_root(io) && !is_inline(io)) {
    blob order = {0};
    blob_put_failure(&order, parting);
    post_send(&io->net.mail, io->net.writers.ranks[0], STOP, &order);
    blob_free(&order);
  }
  server_stop(io->server);
  network_close(&io->net);
  free(io->mover.open_sends);
  free(io->grants);
  io->connected = false;
}

/* Finds at the start, not hours later, a directory that cannot be written. */
static int connect_model(cairn_io *io) {
  io->connected = true;
  io->mover = (mover){.net = &io->net, .open_sends = NEW(int, io->net.writers.count)};
  io->vote.net = &io->net;
  io->grants = NEW(blob, io->net.writers.count);
  pacing_start(io);
  failure why;
  if (background_start(io, &why)) abort_job(io->net.data, &why);
  TRY(call_begin(io, "cairn_init"));
  call_query(io, OPEN, &(blob){0}, NULL);
  return call_end(io);
}

static int take_role(cairn_io *io, MPI_Comm world, MPI_Comm *model) {
  bool computes = io->net.compute.index >= 0;
  /* Writers take the signals too, or the launcher's would kill them. */
  io->pacing.signals_seen = signals_caught(io->settings.signals);
  io->signals = signals_install(io->settings.signals, is_root(io));
  MPI_Comm_split(world, computes ? 0 : MPI_UNDEFINED, io->net.rank, model);
  if (io->net.data == MPI_COMM_NULL) {
    io->signals = 0; /* it may finalize long before the job ends, so it keeps the handlers */
    return CAIRN_OK;
  }
  MPI_Comm_split(io->net.data, io->net.writers.index >= 0 ? 0 : MPI_UNDEFINED, io->net.rank,
                 &io->net.writers_comm);
  start_server(io);
  int code =
      computes ? connect_model(io) : server_run(io->server, signals_caught, io->signals, &io->last);
  if (code && computes) MPI_Comm_free(model);
  if (code || !computes) disconnect(io, &io->last);
  return code;
}

static void require_mpi_unfinished(const char *call) {
  int finished;
  MPI_Finalized(&finished);
  if (!finished) return;
  say("%s came after MPI had ended; call it before MPI_Finalize, and before the cairn_finalize of "
      "an instance that started MPI",
      call);
  exit(CAIRN_ERR_USAGE);
}

bool client_start_mpi(void) {
  int started, level;
  require_mpi_unfinished("cairn_init");
  MPI_Initialized(&started);
  if (!started) MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  return !started;
}

int client_init(MPI_Comm world, const char *config_path, caller who, cairn_io **out,
                MPI_Comm *model) {
  who.started_mpi |= client_start_mpi();
  cairn_io *io = *out = NEW(cairn_io, 1);
  io->caller = who;
  *model = io->mapl.with_servers = MPI_COMM_NULL;
  network_open(&io->net, world);
  /* One rank reads them, since launchers do not give every node the same environment. */
  if (io->net.rank == 0) io->last.code = read_settings(&io->settings, config_path, &io->last);
  if (!roles_assign(io)) return take_role(io, world, model);
  if (!returns_errors(io)) abort_from(io, io->net.rank == 0);
  network_close(&io->net);
  return io->last.code;
}

int cairn_init(MPI_Comm world, const char *config_path, cairn_io **io, MPI_Comm *model) {
  return client_init(world, config_path, (caller){0}, io, model);
}

/* Every error is printed, since the handle that would hold its message is about to go. */
static int finish(cairn_io *io) {
  TRY(call_begin(io, "cairn_finalize"));
  report_stray_settings(io);
  if (io->group.open)
    failure_set(&io->group.why, CAIRN_ERR_USAGE,
                "a group may be incomplete, so none of its files is published; call "
                "cairn_end_group before cairn_finalize");
  /* Ranks that are in other calls are told of the mismatch, until they come here too. */
  while (call_agree(io, NULL) && io->vote.calls_differed)
    if (!returns_errors(io)) return call_end(io);
  failure first = io->why;
  io->why.code = CAIRN_OK;
  write_commit(io);
  AWAIT(io, !io->mover.first);
  call_query(io, FINISH, &(blob){0}, NULL);
  failure *errors[] = {&first, &io->news, &io->unannounced};
  for (int n = 0; n < LENGTH(errors); n++) {
    if (errors[n]->code && is_root(io) && (io->why.code || returns_errors(io)))
      say("%s", errors[n]->message);
    failure_keep_first(&io->why, errors[n]);
    errors[n]->code = CAIRN_OK;
  }
  int code = call_end(io);
  disconnect(io, &(failure){0});
  return code;
}

int cairn_finalize(cairn_io *io) {
  if (!io) return CAIRN_OK;
  require_mpi_unfinished("cairn_finalize");
  int code = io->connected ? finish(io) : CAIRN_OK;
  signals_remove(io->signals);
  for (int n = 0; n < io->state_count; n++) {
    mapl_side_free(io->states[n]);
    component_free(io->states[n]);
  }
  if (io->mapl.with_servers != MPI_COMM_NULL) MPI_Comm_free(&io->mapl.with_servers);
  if (io->caller.started_mpi) MPI_Finalize();
  free(io->states);
  free(io);
  return code;
}
