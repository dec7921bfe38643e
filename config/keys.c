/* To add a setting, add its row here, count it in KEY_COUNT and describe it in docs/settings.md. */
#include "config/keys.h"

#include "common/calendar.h"
#include "common/memory.h"
#include "config/storage.h"
#include "config/times.h"
#include "config/values.h"

static int set_on_error(settings *out, const char *text, failure *why) {
  static const choice choices[] = {{"abort", false}, {"return", true}, {0}};
  int64_t value;
  TRY(choose(text, choices, "choice", &value, why));
  out->return_errors = value;
  return CAIRN_OK;
}

static int set_writers(settings *out, const char *text, failure *why) {
  return parse_share(is_none(text) ? "0" : text, &out->writers, why);
}

static int set_inline_writers(settings *out, const char *text, failure *why) {
  TRY(parse_share(text, &out->inline_writers, why));
  if (out->inline_writers.count) return CAIRN_OK;
  return REFUSE(why, "some rank must write; give at least 1");
}

static int set_writer_memory(settings *out, const char *text, failure *why) {
  TRY(parse_size(text, &out->writer_memory, why));
  if (out->writer_memory >= 32 * MIB) return CAIRN_OK;
  return REFUSE(why, QUOTED " is %lld bytes; give at least 32 MiB", text,
                (long long)out->writer_memory);
}

static int set_snapshot_memory(settings *out, const char *text, failure *why) {
  if (is_none(text)) return CAIRN_OK;
  TRY(parse_size(text, &out->snapshot_memory, why));
  if (out->snapshot_memory) return CAIRN_OK;
  return REFUSE(why, "0 may mean no cap or no copy; write none, or a size such as \"1 MiB\"");
}

static int set_directory(settings *out, const char *text, failure *why) {
  if (!*text || is_one_of(text, "none"))
    return REFUSE(why, "sets need a directory; give its path, or . for the working directory");
  return parse_path(text, out->directory, why);
}

static int optional_path(const char *text, char *path, failure *why) {
  return parse_path(is_none(text) ? "" : text, path, why);
}

static int set_start_from(settings *out, const char *text, failure *why) {
  return optional_path(text, out->start_from, why);
}

static int set_stop_file(settings *out, const char *text, failure *why) {
  return optional_path(text, out->stop_file, why);
}

static int set_stats_file(settings *out, const char *text, failure *why) {
  return optional_path(text, out->stats_file, why);
}

static int set_trace_file(settings *out, const char *text, failure *why) {
  return optional_path(text, out->trace_file, why);
}

static int set_keep(settings *out, const char *text, failure *why) {
  int count = 0;
  if (!is_one_of(text, "all") && parse_count(text, 1, &count, why))
    return REFUSE(why, "%s; give the number of sets to keep, or \"all\"", why->message);
  out->keep = count;
  return CAIRN_OK;
}

static int nonzero_interval(const char *text, interval *every, failure *why) {
  TRY(parse_interval(text, every, why));
  if (every->count) return CAIRN_OK;
  return REFUSE(why, QUOTED " is no interval; give a longer one, or \"none\"", text);
}

static int set_keep_every(settings *out, const char *text, failure *why) {
  if (is_none(text)) return CAIRN_OK;
  TRY(nonzero_interval(text, &out->keep_every, why));
  if (out->keep_every.unit != IN_WALL_SECONDS) return CAIRN_OK;
  return REFUSE(why, "sets are kept by the model's clock; give steps or model time");
}

static int set_overwrite(settings *out, const char *text, failure *why) {
  return parse_logical(text, &out->overwrite, why);
}

static int set_allow_narrowing(settings *out, const char *text, failure *why) {
  return parse_logical(text, &out->allow_narrowing, why);
}

static int set_log(settings *out, const char *text, failure *why) {
  return parse_logical(text, &out->log, why);
}

static int set_calendar(settings *out, const char *text, failure *why) {
  static const choice choices[] = {
      {"gregorian", CALENDAR_GREGORIAN}, {"proleptic_gregorian", CALENDAR_GREGORIAN},
      {"standard", CALENDAR_GREGORIAN},  {"noleap", CALENDAR_NOLEAP},
      {"no_leap", CALENDAR_NOLEAP},      {"365_day", CALENDAR_NOLEAP},
      {"360_day", CALENDAR_360_DAY},     {"360day", CALENDAR_360_DAY},
      {"365day", CALENDAR_NOLEAP},       {0}};
  int64_t value;
  if (choose(text, choices, "calendar", &value, why))
    return REFUSE(why, "%s Cairn has gregorian, noleap and 360_day", why->message);
  out->schedule.calendar = (calendar)value;
  return CAIRN_OK;
}

static int add_interval(settings *out, const char *text, failure *why) {
  interval every;
  if (is_none(text)) return CAIRN_OK;
  TRY(nonzero_interval(text, &every, why));
  return schedule_add(&out->schedule, &every, why);
}

static int add_date(settings *out, const char *text, failure *why) {
  interval once = {.unit = IN_SECONDS};
  if (is_none(text)) return CAIRN_OK;
  TRY(parse_date(text, &once.origin, why));
  return schedule_add(&out->schedule, &once, why);
}

static int add_signal(settings *out, const char *text, failure *why) {
  int number;
  if (is_none(text)) return CAIRN_OK;
  TRY(parse_signal(text, &number, why));
  out->signals |= UINT64_C(1) << number;
  return CAIRN_OK;
}

static int set_walltime(settings *out, const char *text, failure *why) {
  return parse_seconds(is_none(text) ? "0" : text, &out->walltime, why);
}

static int set_timeout(settings *out, const char *text, failure *why) {
  bool automatic = is_one_of(text, "auto");
  TRY(parse_seconds(automatic ? "30 minutes" : is_none(text) ? "0" : text, &out->timeout, why));
  out->compute_timeout = automatic ? 4 * HOUR_SECONDS : out->timeout;
  return CAIRN_OK;
}

const setting_key SETTING_KEYS[] = {
    {"on_error", "abort", set_on_error, NULL},
    {"writers", "0", set_writers, NULL},
    {"inline_writers", "1 per node", set_inline_writers, NULL},
    {"writer_memory", "256 MiB", set_writer_memory, NULL},
    {"snapshot_memory", "none", set_snapshot_memory, NULL},
    {"directory", "checkpoints", set_directory, NULL},
    {"start_from", "none", set_start_from, NULL},
    {"format", "netcdf4", add_format, ",;"},
    {"compression", "none", add_compression, ",;"},
    {"split", "false", add_split, ",;"},
    {"stripe_size", "auto", set_stripe_size, NULL},
    {"hints", "none", add_hint, ",;"},
    {"keep", "all", set_keep, NULL},
    {"keep_every", "none", set_keep_every, NULL},
    {"overwrite", "true", set_overwrite, NULL},
    {"allow_narrowing", "false", set_allow_narrowing, NULL},
    {"calendar", "gregorian", set_calendar, NULL}, /* before the dates that it checks */
    {"every", "none", add_interval, ",;"},
    {"at", "none", add_date, ",;"},
    {"walltime", "none", set_walltime, NULL},
    {"signals", "SIGUSR1", add_signal, ",; "},
    {"stop_file", "none", set_stop_file, NULL},
    {"timeout", "auto", set_timeout, NULL},
    {"log", "true", set_log, NULL},
    {"stats_file", "none", set_stats_file, NULL},
    {"trace_file", "none", set_trace_file, NULL},
};
