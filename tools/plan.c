#include "tools/planning/plan.h"
#include "server/formats.h"

#include "common/values.h"
#include "config/keys.h"
#include "config/times.h"
#include "config/values.h"
#include "store/formats/format.h"
#include "tools/frame/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RANK_LIMIT = 1000 * 1000, FIELD_LIMIT = 100 * 1000, RANKS_A_WRITER = 64 };

/* ---- Options ---- */

/* An option that is named like a setting takes the same values, and has the same default. */
static int read_setting(const invocation *call, const setting_key *key, settings *out,
                        failure *why) {
  char *name = text_copy(key->name);
  for (char *at = name; (at = strchr(at, '_'));) *at = '-';
  const char *text = option_text(call, name);
  int code = blame(key->set(out, text ? text : key->initial, why), why, "--%s", name);
  free(name);
  return code;
}

static int read_storage(const invocation *call, model *job, failure *why) {
  settings *chosen = NEW(settings, 1);
  int code = CAIRN_OK;
  for (const setting_key *key = SETTING_KEYS; !code && key < SETTING_KEYS + KEY_COUNT; key++)
    if (is_one_of(key->name, "format compression stripe_size writer_memory"))
      code = read_setting(call, key, chosen, why);
  job->schema.storage = settings_storage(chosen, "");
  job->writer_memory = chosen->writer_memory;
  free(chosen);
  return code;
}

static int read_grid(const invocation *call, model *job, failure *why) {
  int64_t levels = 72, fields = 0, type = CAIRN_F64;
  TRY(option_integer(call, "levels", 0, 1000L * 1000, &levels, why));
  TRY(option_integer(call, "fields", 1, FIELD_LIMIT, &fields, why));
  if (!option_given(call, "grid") || !fields)
    return FAIL(why, CAIRN_ERR_USAGE, "give a restart file, or both --grid and --fields");
  choice types[TYPE_COUNT + 1] = {0};
  for (int t = 0; t < TYPE_COUNT; t++) types[t] = (choice){type_name((cairn_type)t), t};
  if (option_given(call, "type")) TRY(choose(option_text(call, "type"), types, "type", &type, why));
  return model_add_grid(job, option_text(call, "grid"), levels, fields, (cairn_type)type, why);
}

static int read_model(const invocation *call, model *job, failure *why) {
  const char *layout = option_text(call, "layout");
  if (!layout || !parse_pair(layout, &job->nx, &job->ny) || (int64_t)job->nx * job->ny > RANK_LIMIT)
    return FAIL(why, CAIRN_ERR_USAGE,
                "give the compute ranks as NX by NY, such as --layout 16x90, and at most %d in all",
                RANK_LIMIT);
  TRY(read_storage(call, job, why));
  const char *const of_grid[] = {"grid", "fields", "levels", "type"};
  for (int n = 0; call->operand_count && n < LENGTH(of_grid); n++)
    if (option_given(call, of_grid[n]))
      return FAIL(why, CAIRN_ERR_USAGE, "the file gives the fields; leave out --%s", of_grid[n]);
  TRY(call->operand_count ? model_add_file(job, call->operands[0], why)
                          : read_grid(call, job, why));
  TRY(model_decompose(job, why));
  return format_check(writer_format(&job->schema), &job->schema, why);
}

/* A size a second, with or without "/s". */
static int read_rate(const invocation *call, const char *name, double *rate, failure *why) {
  if (!option_given(call, name)) return CAIRN_OK;
  char *text = text_copy(option_text(call, name)), *slash = strchr(text, '/');
  if (slash && is_one_of(slash, "/s")) *slash = '\0';
  int64_t bytes = 0;
  int code = parse_size(text, &bytes, why);
  if (!code && (bytes < 1000 || strchr(text, 'b')))
    code = REFUSE(why, "give bytes a second with a capital B, such as 500MB/s, not " QUOTED, text);
  free(text);
  *rate = (double)bytes;
  return blame(code, why, "--%s", name);
}

static int read_rates(const invocation *call, rates *given, failure *why) {
  *given = (rates){.disk = INFINITY};
  TRY(read_rate(call, "writer-bandwidth", &given->writer, why));
  TRY(read_rate(call, "disk-bandwidth", &given->disk, why));
  const char *interval = option_text(call, "interval");
  if (interval) TRY(blame(parse_seconds(interval, &given->interval, why), why, "--interval"));
  if ((given->writer > 0 && given->interval > 0) ||
      (given->writer == 0 && !interval && isinf(given->disk)))
    return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "to have writers recommended, give --writer-bandwidth and an --interval above 0");
}

/* ---- The report ---- */

static json_t *load_to_json(const writer_load *one) {
  return json_pack("{sI sI sI sI sI sI sI sI}", "peers", (json_int_t)one->peers, "messages",
                   (json_int_t)one->messages, "bytes", (json_int_t)one->bytes, "writes",
                   (json_int_t)one->writes, "smallest_write", (json_int_t)one->smallest_write,
                   "largest_write", (json_int_t)one->largest_write, "written",
                   (json_int_t)one->written, "memory", (json_int_t)one->memory);
}

/* Neighbours with the same figures share a row. */
static void tell_writers(const invocation *call, const writer_load *loads, int count) {
  tell(call, "\n%-13s %7s %10s %9s %8s %10s %10s %9s\n", "writers", "peers", "messages", "data",
       "writes", "mean write", "largest", "memory");
  for (int first = 0, last; first < count; first = last + 1) {
    const writer_load *one = &loads[first];
    for (last = first; last + 1 < count && !memcmp(one, &loads[last + 1], sizeof *one);) last++;
    char *range = first == last ? text_format("%d", first) : text_format("%d-%d", first, last);
    tell(call, "%-13s %7" PRId64 " %10" PRId64 " %9s %8" PRId64 " %10s %10s %9s\n", range,
         one->peers, one->messages, size_format(one->bytes).text, one->writes,
         size_format(one->written / MAX(one->writes, 1)).text, size_format(one->largest_write).text,
         size_format(one->memory).text);
    free(range);
  }
}

static json_t *report_plan(const invocation *call, const model *job, int writers) {
  const schema *state = &job->schema;
  plan the_plan;
  model_plan(job, writers, &the_plan);
  workload counted = workload_count(job, &the_plan);
  plan_free(&the_plan);
  json_t *loads = json_array();
  int idle = 0;
  for (int w = 0; w < writers; w++) {
    json_array_append_new(loads, load_to_json(&counted.writers[w]));
    idle += !counted.writers[w].bytes;
  }
  tell(call, "%d field%s, %s as %s, from %d x %d ranks to %d writer%s\n", state->field_count,
       state->field_count > 1 ? "s" : "", size_format(schema_bytes(state)).text,
       format_of(state)->name, job->nx, job->ny, writers, writers > 1 ? "s" : "");
  tell(call, "A compute rank copies up to %s, and sends to up to %" PRId64 " of them\n",
       size_format(counted.largest_snapshot).text, counted.most_writers);
  tell_writers(call, counted.writers, writers);
  if (idle) tell(call, "\nBands are of one height, which leaves %d of the writers idle\n", idle);
  free(counted.writers);
  return json_pack("{si sI ss si sI sI so}", "fields", state->field_count, "bytes",
                   (json_int_t)schema_bytes(state), "format", format_of(state)->name, "ranks",
                   model_ranks(job), "largest_snapshot", (json_int_t)counted.largest_snapshot,
                   "most_writers_of_a_rank", (json_int_t)counted.most_writers, "writers", loads);
}

static void report_advice(const invocation *call, json_t *document, const advice *best, int writers,
                          double seconds) {
  tell(call, "\nRecommended: writers: %d (%s)\n", best->writers, best->reason);
  tell(call, "At these bandwidths a checkpoint is then durable in %.3g s", best->seconds);
  if (writers != best->writers) tell(call, "; with %d, in %.3g s", writers, seconds);
  tell(call, "\n%s",
       best->keeps_up ? "" : "That is over half the interval, so the model may have to wait\n");
  json_object_set_new(document, "seconds", report_real(seconds));
  json_object_set_new(document, "recommended",
                      json_pack("{si sf sb ss}", "writers", best->writers, "seconds", best->seconds,
                                "keeps_up", best->keeps_up, "reason", best->reason));
}

static int plan_job(const invocation *call, model *job, failure *why) {
  rates given;
  TRY(read_rates(call, &given, why));
  TRY(read_model(call, job, why));
  advice best = given.writer > 0 ? advise(job, &given) : (advice){0};
  int64_t writers = best.writers ? best.writers : divide_up(model_ranks(job), RANKS_A_WRITER);
  TRY(option_integer(call, "writers", 1, RANK_LIMIT / 10, &writers, why));
  json_t *document = report_plan(call, job, (int)writers);
  if (best.writers)
    report_advice(call, document, &best, (int)writers, drain_seconds(job, (int)writers, &given));
  report_finish(call, document);
  return CAIRN_OK;
}

static status run(const invocation *call) {
  model job = {.schema.name = text_copy("plan")};
  failure why;
  int code = plan_job(call, &job, &why);
  model_free(&job);
  return code ? worse(complain(&why), TROUBLE) : SOUND;
}

const subcommand plan_command = {
    .name = "plan",
    .operands = "[FILE]",
    .most = 1,
    .summary = "show each writer's load for a grid and a layout, and recommend how many",
    .details = "Runs the library's planner for the fields of a restart FILE, or for --fields on a "
               "--grid, with no MPI and no data. With --writer-bandwidth and --interval it also "
               "recommends a number of writers.",
    .options =
        (const option[]){
            {"layout", "NXxNY", "the compute ranks, such as 16x90", NULL},
            {"grid", "GRID", "a cube such as C180, or longitudes by latitudes such as 360x180",
             NULL},
            {"fields", "N", "how many fields", NULL},
            {"levels", "N", "of each field; 0 for none (default 72)", NULL},
            {"type", "TYPE", "of each field (default float64)", "float32 float64"},
            {"writers", "N", "how many (default: as recommended, or one for 64 ranks)", NULL},
            {"format", "FORMAT", "as the setting", FORMAT_NAMES},
            {"compression", "LEVEL", "as the setting", "none fast"},
            {"writer-memory", "SIZE", "as the setting", NULL},
            {"stripe-size", "SIZE", "the filesystem's stripe (default: none)", NULL},
            {"writer-bandwidth", "RATE", "what one writer can take in and write, such as 1GB/s",
             NULL},
            {"disk-bandwidth", "RATE", "what the filesystem gives the whole job", NULL},
            {"interval", "TIME", "the wall time between checkpoints, such as 10min", NULL},
            JSON_OPTION,
            {0}},
    .examples =
        (const example[]){{"--grid C180 --layout 16x90 --fields 400 --writers 15",
                           "Show what each writer would do."},
                          {"restart.nc4 --layout 4x24 --writer-bandwidth 500MB/s --interval 10min",
                           "Recommend writers for the fields of a restart."},
                          {0}},
    .run = run,
};
