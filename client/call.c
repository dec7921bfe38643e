#include "client/call.h"

#include "client/instance.h"
#include "comm/orders.h"
#include "common/system.h"
#include "store/paths.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int require_model_rank(cairn_io *io) {
  if (!io) return CAIRN_ERR_USAGE;
  if (io->connected) return CAIRN_OK;
  if (!io->errors.last.code)
    failure_set(&io->errors.last, CAIRN_ERR_USAGE,
                "rank %d has no part in the model; where cairn_init gives MPI_COMM_NULL, call only "
                "cairn_finalize",
                io->net.rank);
  if (!returns_errors(io)) abort_all(&io->errors.last);
  return io->errors.last.code;
}

int local_failure(cairn_io *io, const failure *why) {
  return errors_add_local(&io->errors, io->net.rank, why);
}

const char *cairn_error_message(const cairn_io *io) { return io ? io->errors.last.message : ""; }

int cairn_get_stats(const cairn_io *io, cairn_stats *stats) {
  *stats = io ? io->stats : (cairn_stats){0};
  return io ? CAIRN_OK : CAIRN_ERR_USAGE;
}

int call_begin(cairn_io *io, const char *format, ...) {
  TRY(require_model_rank(io));
  progress_lock(io);
  io->call.began = seconds_now();
  va_list args;
  va_start(args, format);
  if (vasprintf(&io->call.name, format, args) < 0) require_memory(NULL);
  va_end(args);
  call_settle(io);
  errors_take_local(&io->errors, &io->errors.call);
  return CAIRN_OK;
}

/* The root's part of every allreduce, by which the others hear what it has heard from the leader.
 */
typedef struct {
  cairn_stats stats;
  failure background;
  blob broadcast;
} roots_news;

static blob roots_news_pack(const roots_news *news) {
  blob body = {0};
  PUT(&body, news->stats);
  blob_put_failure(&body, &news->background);
  blob_put_nested(&body, &news->broadcast);
  return body;
}

static roots_news roots_news_unpack(blob *body) {
  roots_news news = {0};
  GET(body, news.stats);
  blob_get_failure(body, &news.background);
  news.broadcast = blob_get_nested(body);
  return news;
}

static void start_allreduce(cairn_io *io, const char *name, contribution *mine,
                            const blob *broadcast) {
  if (is_root(io)) {
    if (io->leader.unanswered) progress_once(io);
    mine->from_root = roots_news_pack(&(roots_news){
        io->leader.stats, errors_share_background(&io->errors), broadcast ? *broadcast : NO_BODY});
  }
  allreduce_start(&io->allreduce, name, mine);
}

static void finish_allreduce(cairn_io *io, blob *broadcast) {
  contribution *result = io->allreduce.own;
  AWAIT(io, io->allreduce.phase == REDUCED);
  if (io->allreduce.has_long_result) AWAIT(io, channel_flush(&io->net.control));
  allreduce_end(&io->allreduce);
  roots_news news = roots_news_unpack(&result->from_root);
  io->stats = news.stats;
  failure_keep_first(&io->errors.background, &news.background);
  if (broadcast && !is_root(io)) {
    blob_free(broadcast);
    *broadcast = blob_copy(&news.broadcast);
  }
  blob_free(&result->from_root);
  if (result->why.code) io->errors.call = result->why;
}

void call_start_in_background(cairn_io *io, const char *name, contribution *mine) {
  start_allreduce(io, name, mine, NULL);
}

void call_settle(cairn_io *io) {
  if (io->allreduce.phase != NOT_REDUCING) finish_allreduce(io, NULL);
}

static int agree(cairn_io *io, const char *name, contribution *mine, blob *broadcast) {
  mine->why = io->errors.call;
  start_allreduce(io, name, mine, broadcast);
  finish_allreduce(io, broadcast);
  io->call.all_arrived = !io->allreduce.calls_differed;
  return io->errors.call.code;
}

int call_agree(cairn_io *io, contribution *mine) {
  return agree(io, io->call.name, mine ? mine : &(contribution){0}, NULL);
}

int call_agree_as(cairn_io *io, const char *name, contribution *mine) {
  return agree(io, name, mine, NULL);
}

int call_broadcast(cairn_io *io, blob *bytes) {
  return agree(io, io->call.name, &(contribution){0}, bytes);
}

static void root_await_all(cairn_io *io) { AWAIT(io, !io->leader.unanswered); }

/* The caller frees the result, which is empty on other ranks. */
static blob root_await_answer(cairn_io *io) {
  if (!is_root(io)) return NO_BODY;
  AWAIT(io, io->leader.answer.bytes);
  query_answer answer = query_answer_unpack(&io->leader.answer);
  failure_keep_first(&io->errors.call, &answer.why);
  blob body = blob_copy(&answer.body);
  blob_free(&io->leader.answer);
  return body;
}

void call_await_answer(cairn_io *io) {
  blob body = root_await_answer(io);
  blob_free(&body);
}

int call_query(cairn_io *io, message_kind kind, blob query, blob *answer) {
  blob body = {0};
  root_await_all(io);
  if (!io->errors.call.code) {
    leader_link_send(&io->leader, &io->net, kind, blob_move(&query));
    body = root_await_answer(io);
  }
  blob_free(&query);
  call_broadcast(io, &body);
  if (answer) *answer = blob_move(&body);
  blob_free(&body);
  return io->errors.call.code;
}

char *path_for_leader(const char *path) { return path ? path_absolute(path) : text_copy(""); }

void require_path(cairn_io *io, const char *path) {
  if (!io->errors.call.code && (!path || !*path))
    failure_set(&io->errors.call, CAIRN_ERR_USAGE, "%s: give a path", io->call.name);
}

/* The root hears that a file is durable before every rank has seen its own sends finish. */
int call_wait(cairn_io *io) {
  root_await_all(io);
  AWAIT(io, !io->mover.first);
  return call_agree(io, NULL);
}

/* Another rank is about to end the job. If it does not, this one does, with the same message. */
static _Noreturn void await_abort(cairn_io *io) {
  const double patience = 30;
  channel_flush(&io->net.control);
  sleep_through(patience);
  abort_all(&io->errors.last);
}

void abort_from(cairn_io *io, bool speaks) {
  if (speaks) abort_all(&io->errors.last);
  await_abort(io);
}

/* Earlier checkpoints are let finish: they are what the run will resume from. The error is printed
 * first, and is part of any timeout's message, since that wait may never end. */
static _Noreturn void abort_together(cairn_io *io) {
  if (is_root(io)) say("%s", io->errors.last.message);
  char *call = io->call.name;
  io->call.name = text_format("%s, which has failed (%s)", call, io->errors.last.message);
  free(call);
  io->net.watchdog.limits.computing = io->net.watchdog.limits.usual;
  call_wait(io);
  if (!is_root(io)) await_abort(io);
  if (io->errors.background.code) say("%s", io->errors.background.message);
  if (io->errors.unshared.code) say("%s", io->errors.unshared.message);
  abort_quietly(io->errors.last.code);
}

/* The model may well end on this error, so its checkpoint must be on disk by then. Ranks that made
 * different calls may not all have it. */
static void report_calendar_error(cairn_io *io) {
  if (!io->errors.call.code) call_wait(io);
  if (!io->allreduce.calls_differed) errors_take_calendar(&io->errors);
  io->errors.calendar.code = CAIRN_OK;
}

int call_end(cairn_io *io) {
  if (io->errors.calendar.code) report_calendar_error(io);
  int code = errors_end_call(&io->errors);
  if (code && !returns_errors(io)) abort_together(io);
  errors_mention_background(&io->errors);
  free(io->call.name);
  io->call.name = NULL;
  io->call.all_arrived = false;
  progress_unlock(io);
  return code;
}

int cairn_wait(cairn_io *io) {
  TRY(call_begin(io, "cairn_wait"));
  call_wait(io);
  return call_end(io);
}
