#include "server/report.h"

#include "common/system.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* The trace is valid JSON after every event, since a job may be killed at any time. */
static const char trace_ending[] = "\n]\n";

/* A path need not be UTF-8, and JSON must. */
static json_t *text_json(const char *text) {
  json_t *string = json_string(text);
  if (string) return string;
  char *plain = text_copy(text);
  for (char *at = plain; *at; at++)
    if ((unsigned char)*at > 127) *at = '?';
  string = json_string(plain);
  free(plain);
  return string;
}

/* Takes the value. A record goes out in one write, so that it cannot be torn. */
static void emit(FILE *file, const char *before, json_t *value, const char *after) {
  char *text = file ? json_dumps(value, JSON_REAL_PRECISION(12)) : NULL;
  if (text && (fprintf(file, "%s%s%s", before, text, after) < 0 || fflush(file))) {
    failure why;
    failure_set_errno(&why, "cannot write to stats_file or trace_file");
    say("warning: %s", why.message);
  }
  free(text);
  json_decref(value);
}

static void trace(const cost_report *so_far, json_t *event) {
  if (so_far->trace_file) fseek(so_far->trace_file, -(long)strlen(trace_ending), SEEK_END);
  emit(so_far->trace_file, ",\n", event, trace_ending);
}

/* As async events, because one checkpoint may start before the last has ended. */
static void trace_span(const cost_report *so_far, const checkpoint_record *done, const char *track,
                       const char *name, double from, double to) {
  json_int_t id = so_far->stats.published;
  for (int end = 0; end < 2; end++)
    trace(so_far, json_pack("{s:s, s:s, s:s, s:I, s:f, s:i, s:i, s:{s:o}}", "name", name, "cat",
                            track, "ph", end ? "e" : "b", "id", id, "ts",
                            1e6 * ((end ? to : from) - so_far->began), "pid", 1, "tid", 1, "args",
                            "path", text_json(done->path)));
}

static int open_output(FILE **file, const char *key, const char *path, const char *mode,
                       failure *why) {
  if (*path && !(*file = fopen(path, mode)))
    return FAIL_ERRNO(why, "%s: cannot open %s", key, path);
  return CAIRN_OK;
}

int report_open(cost_report *out, const server_options *options, int writer_count, bool is_inline,
                failure *why) {
  *out = (cost_report){.log = options->log,
                       .is_inline = is_inline,
                       .writer_count = writer_count,
                       .began = seconds_now()};
  TRY(open_output(&out->stats_file, "stats_file", options->stats_file, "ae", why));
  TRY(open_output(&out->trace_file, "trace_file", options->trace_file, "we", why));
  emit(out->trace_file, "[\n",
       json_pack("{s:s, s:s, s:i, s:{s:s}}", "name", "process_name", "ph", "M", "pid", 1, "args",
                 "name", "Cairn"),
       trace_ending);
  return CAIRN_OK;
}

static json_t *cost_json(const char *event, const cairn_cost *cost) {
  return json_pack("{s:s, s:I, s:f, s:f}", "event", event, "bytes", (json_int_t)cost->bytes,
                   "stall", cost->stall, "durable", cost->durable);
}

static void add_published(cost_report *so_far, const checkpoint_record *done) {
  cairn_stats *stats = &so_far->stats;
  double durable = done->published - done->called;
  cairn_cost cost = {done->bytes, so_far->is_inline ? durable : done->stall, durable};
  stats->published++;
  stats->last = cost;
  stats->total = (cairn_cost){stats->total.bytes + cost.bytes, stats->total.stall + cost.stall,
                              stats->total.durable + cost.durable};
  so_far->waited += done->waited;
  so_far->starved += done->starved;

  char others[32] = "";
  if (!done->clock && done->file_count > 1)
    snprintf(others, sizeof others, " and %d more", done->file_count - 1);
  if (so_far->log)
    say("wrote %s%s: %.4g MB, stall %.3f s, durable in %.3f s, %.0f MB/s", done->path, others,
        (double)cost.bytes / 1e6, cost.stall, durable, (double)cost.bytes / 1e6 / durable);
  json_t *line = cost_json("checkpoint", &cost);
  json_object_set_new(line, "rate", json_real((double)cost.bytes / durable));
  json_object_set_new(line, "path", text_json(done->path));
  json_object_set_new(line, "files", json_integer(done->file_count));
  if (done->clock) json_object_set_new(line, "step", json_integer(done->clock->step));
  emit(so_far->stats_file, "", line, "\n");

  trace_span(so_far, done, "model", "stall", done->called, done->called + cost.stall);
  trace_span(so_far, done, "writers", "create", done->called, done->created);
  trace_span(so_far, done, "writers", "write", done->created, done->filled);
  trace_span(so_far, done, "writers", "seal", done->filled, done->completed);
  trace_span(so_far, done, "writers", "publish", done->completed, done->published);
}

void report_add(cost_report *so_far, const checkpoint_record *done, const failure *why) {
  if (!why->code) {
    add_published(so_far, done);
    return;
  }
  so_far->stats.failed++;
  emit(so_far->stats_file, "",
       json_pack("{s:s, s:o, s:i, s:o}", "event", "failure", "path", text_json(done->path), "code",
                 why->code, "message", text_json(why->message)),
       "\n");
}

static const char *advice(const cost_report *so_far, double elapsed) {
  const cairn_cost *total = &so_far->stats.total;
  if (so_far->is_inline)
    return total->stall > 0.01 * elapsed ? "writer ranks would take most of that off the model"
                                         : "writer ranks would gain little";
  if (so_far->waited > 0.01 * elapsed && so_far->starved > 0.5 * total->durable)
    return "more writers would not help, since they waited for data: call cairn_poll more often, "
           "or use MPI_THREAD_MULTIPLE";
  if (so_far->waited > 0.01 * elapsed)
    return "the model waited for earlier checkpoints: more writers would help, unless the disk is "
           "the limit";
  if (so_far->writer_count > 1 && total->durable < 0.25 * elapsed)
    return "the writers were mostly idle: fewer would do";
  return "more writers would not help";
}

void report_summary(cost_report *so_far) {
  const cairn_stats *stats = &so_far->stats;
  if (!stats->published && !stats->failed) return;
  double elapsed = seconds_now() - so_far->began;
  if (so_far->log)
    say("%" PRId64 " written (%.4g MB) and %" PRId64
        " failed; the model stalled %.3f s in all, %.1f%% of the run; %s",
        stats->published, (double)stats->total.bytes / 1e6, stats->failed, stats->total.stall,
        100 * stats->total.stall / elapsed, advice(so_far, elapsed));
  json_t *line = cost_json("summary", &stats->total);
  json_object_update_new(line, json_pack("{s:I, s:I, s:f, s:i, s:s}", "published",
                                         (json_int_t)stats->published, "failed",
                                         (json_int_t)stats->failed, "elapsed", elapsed, "writers",
                                         so_far->writer_count, "advice", advice(so_far, elapsed)));
  emit(so_far->stats_file, "", line, "\n");
}

void report_close(cost_report *so_far) {
  if (so_far->stats_file) fclose(so_far->stats_file);
  if (so_far->trace_file) fclose(so_far->trace_file);
}
