/* What every collective call has in common: agreeing, asking the leader, and ending in an error. */
#include "client/client.h"
#include "common/system.h"
#include "store/paths.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int client_usable(cairn_io *io) {
  if (!io) return CAIRN_ERR_USAGE;
  if (io->connected) return CAIRN_OK;
  if (!io->last.code)
    failure_set(&io->last, CAIRN_ERR_USAGE,
                "rank %d has no part in the model; where cairn_init gives MPI_COMM_NULL, call only "
                "cairn_finalize",
                io->net.rank);
  if (!returns_errors(io)) abort_all(&io->last);
  return io->last.code;
}

/* Aborting here would print the same message from every rank. */
int local_failure(cairn_io *io, const failure *why) {
  io->last = *why;
  if (!io->deferred.code)
    failure_set(&io->deferred, why->code, "on rank %d: %s", io->net.rank, why->message);
  return why->code;
}

const char *cairn_error_message(const cairn_io *io) { return io ? io->last.message : ""; }

int cairn_get_stats(const cairn_io *io, cairn_stats *stats) {
  *stats = io ? io->stats : (cairn_stats){0};
  return io ? CAIRN_OK : CAIRN_ERR_USAGE;
}

int call_begin(cairn_io *io, const char *format, ...) {
  TRY(client_usable(io));
  client_lock(io);
  io->call_began = seconds_now();
  va_list args;
  va_start(args, format);
  if (vasprintf(&io->call, format, args) < 0) require_memory(NULL);
  va_end(args);
  scheduler_settle(io);
  failure_keep_first(&io->why, &io->deferred);
  io->deferred.code = CAIRN_OK;
  return CAIRN_OK;
}

/* Every verdict also brings what the root has heard from the leader. */
void call_open_vote(cairn_io *io, const char *call, ballot *mine) {
  if (is_root(io)) {
    if (io->unanswered) client_progress(io);
    blob payload = {0};
    PUT(&payload, io->newest_stats);
    blob_put_failure(&payload, io->news.code ? &io->news : &io->unannounced);
    if (!io->news.code) io->unannounced.code = CAIRN_OK;
    blob_put_rest(&payload, &mine->payload);
    blob_free(&mine->payload);
    mine->payload = payload;
  }
  vote_start(&io->vote, call, mine);
}

void call_close_vote(cairn_io *io) {
  ballot *verdict = io->vote.ballot;
  AWAIT(io, io->vote.phase == DECIDED);
  if (verdict->payload.size > SHORT_LETTER) AWAIT(io, post_flush(&io->net.mail));
  vote_end(&io->vote);
  GET(&verdict->payload, io->stats);
  blob_get_failure(&verdict->payload, &io->news);
  if (verdict->why.code) io->why = verdict->why;
}

int call_agree(cairn_io *io, ballot *mine) {
  ballot plain = {0};
  ballot *own = mine ? mine : &plain;
  own->why = io->why;
  call_open_vote(io, io->call, own);
  call_close_vote(io);
  io->all_arrived = !io->vote.calls_differed;
  blob_free(&plain.payload);
  return io->why.code;
}

void root_order(cairn_io *io, letter_kind kind, const blob *order) {
  if (!is_root(io)) return;
  post_send(&io->net.mail, io->net.writers.ranks[0], kind, order);
  io->unanswered++;
}

static void root_await_all(cairn_io *io) { AWAIT(io, !io->unanswered); }

void root_await_answer(cairn_io *io, blob *answer) {
  if (!is_root(io)) return;
  AWAIT(io, io->answer.bytes);
  *answer = blob_move(&io->answer);
  blob_get_failure(answer, &io->why);
}

int call_query(cairn_io *io, letter_kind kind, blob *order, blob *answer) {
  ballot mine = {0};
  root_await_all(io);
  if (!io->why.code) {
    root_order(io, kind, order);
    root_await_answer(io, &mine.payload);
  }
  blob_free(order);
  call_agree(io, &mine);
  if (answer) *answer = blob_move(&mine.payload);
  blob_free(&mine.payload);
  return io->why.code;
}

void put_path(blob *order, const char *path) {
  char *whole = path ? path_absolute(path) : text_copy("");
  blob_put_text(order, whole);
  free(whole);
}

void require_path(cairn_io *io, const char *path) {
  if (!io->why.code && (!path || !*path))
    failure_set(&io->why, CAIRN_ERR_USAGE, "%s: give a path", io->call);
}

/* The root hears that a file is durable before every rank has seen its own sends finish. */
int call_wait(cairn_io *io) {
  root_await_all(io);
  AWAIT(io, !io->mover.first);
  return call_agree(io, NULL);
}

/* Another rank is about to end the job. Should it fail to, this one does, with the same words. */
static _Noreturn void await_abort(cairn_io *io) {
  const double patience = 30;
  post_flush(&io->net.mail);
  sleep_through(patience);
  abort_all(&io->last);
}

void abort_from(cairn_io *io, bool speaks) {
  if (speaks) abort_all(&io->last);
  await_abort(io);
}

/* Earlier checkpoints are let finish: they are what the run will resume from. The error is printed
 * first, and is part of any timeout's message, since that wait may never end. */
static _Noreturn void abort_together(cairn_io *io) {
  if (is_root(io)) say("%s", io->last.message);
  char *call = io->call;
  io->call = text_format("%s, which has failed (%s)", call, io->last.message);
  free(call);
  io->net.watchdog.compute_timeout = io->net.watchdog.timeout;
  call_wait(io);
  if (!is_root(io)) await_abort(io);
  if (io->news.code) say("%s", io->news.message);
  if (io->unannounced.code) say("%s", io->unannounced.message);
  abort_quietly(io->last.code);
}

/* The first error gives the code. */
static void add_failure(failure *first, const failure *next) {
  if (first->code && next->code)
    failure_set(first, first->code, "%s. Also: %s", first->message, next->message);
  else
    failure_keep_first(first, next);
}

/* The model may well end on this error, so its checkpoint must be on disk by then. Ranks that made
 * different calls may not all have it. */
static void report_misfit(cairn_io *io) {
  if (!io->why.code) call_wait(io);
  if (!io->vote.calls_differed) add_failure(&io->why, &io->misfit);
  io->misfit.code = CAIRN_OK;
}

int call_end(cairn_io *io) {
  if (io->misfit.code) report_misfit(io);
  failure *outcome = io->why.code ? &io->why : &io->news;
  int code = outcome->code;
  if (code) io->last = *outcome;
  outcome->code = CAIRN_OK;
  if (code && !returns_errors(io)) abort_together(io);
  /* It waits for a call that can return its own code, but the model may make none. */
  if (io->news.code) add_failure(&io->last, &io->news);
  free(io->call);
  io->call = NULL;
  io->all_arrived = false;
  client_unlock(io);
  return code;
}

int cairn_wait(cairn_io *io) {
  TRY(call_begin(io, "cairn_wait"));
  call_wait(io);
  return call_end(io);
}
