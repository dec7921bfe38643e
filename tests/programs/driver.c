/* A model that does what its scripts say, and reports what Cairn answered. harness.py writes them.
 *
 *   driver single|funneled|serialized|multiple JOB...
 *
 * A job is one cairn_init to cairn_finalize on the first ranks of the world, and is a directory:
 *
 *   job.json              the number of ranks, the settings, and how many states and buffers
 *   calls.<model rank>    a JSON array of calls
 *   loads.<model rank>    the bytes that "load" calls take, one after another
 *   dumps.<model rank>    the bytes that "dump" calls leave
 *   results.<world rank>  a line of JSON for each call, flushed so that it survives a kill
 */
#include "tests/programs/driver/api.h"
#include "tests/programs/driver/model.h"

#include <limits.h>

/* Present under AddressSanitizer. NOLINTBEGIN(bugprone-reserved-identifier) */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));
void __lsan_do_leak_check(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

static FILE *open_part(const char *job, const char *part, MPI_Comm comm, const char *mode) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s.%d", job, part, rank);
  FILE *file = fopen(path, mode);
  require(file != NULL, path);
  return file;
}

static void send_result(player *p, int code) {
  report(p, "code", json_integer(code));
  if (code != CAIRN_OK && p->io) report(p, "message", json_string(cairn_error_message(p->io)));
  json_dumpf(p->result, p->results, JSON_COMPACT);
  require(fputc('\n', p->results) != EOF && fflush(p->results) == 0, "results");
  json_object_clear(p->result);
}

static int perform(player *p) {
  int (*const groups[])(player *) = {use_memory, describe,  move_files, ask,
                                     keep_sets,  get_stats, use_system};
  int code = NOT_MINE;
  for (size_t i = 0; i < sizeof groups / sizeof *groups && code == NOT_MINE; i++)
    code = groups[i](p);
  require(code != NOT_MINE, text(p, "op"));
  return code;
}

static void play_calls(player *p, const char *job) {
  FILE *script = open_part(job, "calls", p->model, "r");
  json_t *calls = json_loadf(script, 0, NULL);
  require(calls != NULL, "calls");
  fclose(script);
  p->loads = open_part(job, "loads", p->model, "r");
  p->dumps = open_part(job, "dumps", p->model, "w");
  for (size_t i = 0; (p->call = json_array_get(calls, i)); i++) {
    report(p, "call", json_integer(number(p, "call")));
    send_result(p, perform(p));
  }
  fclose(p->loads);
  fclose(p->dumps);
  json_decref(calls);
}

static int start_cairn(player *p, MPI_Comm world, const char *config) {
  report(p, "call", json_string("start"));
  report(p, "usage", usage());
  send_result(p, CAIRN_OK);

  int code = cairn_init(world, config, &p->io, &p->model), rank = -1, size = 0;
  if (code == CAIRN_OK && p->model != MPI_COMM_NULL) {
    MPI_Comm_rank(p->model, &rank);
    MPI_Comm_size(p->model, &size);
  }
  report(p, "call", json_string("init"));
  report(p, "model_rank", json_integer(rank));
  report(p, "model_size", json_integer(size));
  report(p, "usage", usage());
  send_result(p, code);
  return code;
}

static void play_job(const char *job, json_t *plan, MPI_Comm world) {
  size_t handles = (size_t)json_integer_value(json_object_get(plan, "handles")) + 1;
  player p = {.model = MPI_COMM_NULL,
              .states = calloc(handles, sizeof(void *)),
              .buffers = calloc(handles, sizeof(void *)),
              .results = open_part(job, "results", world, "w"),
              .result = json_object()};
  require(p.states && p.buffers, "calloc");
  int code = start_cairn(&p, world, json_string_value(json_object_get(plan, "config")));
  if (code == CAIRN_OK && p.model != MPI_COMM_NULL) play_calls(&p, job);

  code = cairn_finalize(p.io);
  p.io = NULL;
  report(&p, "call", json_string("finalize"));
  report(&p, "usage", usage());
  send_result(&p, code);

  if (p.model != MPI_COMM_NULL) MPI_Comm_free(&p.model);
  for (size_t i = 0; i < handles; i++) free(p.buffers[i]);
  free(p.buffers);
  free(p.states);
  fclose(p.results);
  json_decref(p.result);
}

/* Ranks that sit a job out must leave the cores to those that play it. */
static void sleep_until_all_arrive(void) {
  MPI_Request barrier;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int done = 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE), !done;) nap(0.002);
}

static void run_job(const char *job) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/job.json", job);
  json_t *plan = json_load_file(path, 0, NULL), *value;
  require(plan != NULL, path);
  json_t *environment = json_object_get(plan, "environment");
  const char *key;
  json_object_foreach(environment, key, value) setenv(key, json_string_value(value), 1);

  int rank;
  MPI_Comm world;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  bool plays = rank < json_integer_value(json_object_get(plan, "size"));
  MPI_Comm_split(MPI_COMM_WORLD, plays ? 0 : MPI_UNDEFINED, rank, &world);
  if (plays) {
    play_job(job, plan, world);
    MPI_Comm_free(&world);
  }
  sleep_until_all_arrive();
  json_object_foreach(environment, key, value) unsetenv(key);
  json_decref(plan);
}

static int thread_level(const char *name) {
  if (strcmp(name, "multiple") == 0) return MPI_THREAD_MULTIPLE;
  if (strcmp(name, "serialized") == 0) return MPI_THREAD_SERIALIZED;
  return strcmp(name, "funneled") == 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE;
}

/* MPI leaks as it starts and, by unloading its modules, as it ends. Leaks are sought in between. */
int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: driver single|funneled|serialized|multiple JOB...\n", stderr);
    return 2;
  }
  int wanted = thread_level(argv[1]), given;
  if (__lsan_disable) __lsan_disable();
  MPI_Init_thread(NULL, NULL, wanted, &given);
  if (__lsan_enable) __lsan_enable();
  require(given >= wanted, "the thread level");
  for (int i = 2; i < argc; i++) run_job(argv[i]);
  if (__lsan_do_leak_check) __lsan_do_leak_check();
  MPI_Finalize();
  return 0;
}
