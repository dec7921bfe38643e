/* Options, the start and end of a program, and its output. */
#include "tests/bench/harness/harness.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

void bench_fail(const char *format, ...) {
  char message[FAILURE_TEXT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "bench: %s\n", message);
  exit(EXIT_FAILURE);
}

pages bench_pages(int64_t size) {
  pages memory = {0};
  failure why;
  if (pages_map(&memory, size, &why) != CAIRN_OK) bench_fail("%s", why.message);
  pages_touch(&memory);
  return memory;
}

static void parse_options(bench_options *out, int argc, char **argv) {
  *out = (bench_options){.blocks = 1, .states = 1, .warm_ups = 1, .repeats = 5};
  const struct {
    const char *name;
    int *value;
  } numbers[] = {{"n", &out->n},
                 {"levels", &out->levels},
                 {"fields", &out->fields},
                 {"nx", &out->nx},
                 {"ny", &out->ny},
                 {"blocks", &out->blocks},
                 {"arrays", &out->arrays},
                 {"states", &out->states},
                 {"halo", &out->halo},
                 {"float32", &out->float32},
                 {"shuffled", &out->shuffled},
                 {"smooth", &out->smooth},
                 {"not-netcdf", &out->not_netcdf},
                 {"warm-ups", &out->warm_ups},
                 {"repeats", &out->repeats},
                 {"restore", &out->restore},
                 {"limits", &out->limits},
                 {"existing", &out->existing},
                 {"interval-ms", &out->interval_ms},
                 {"checkpoints", &out->checkpoints},
                 {"subset", &out->subset},
                 {"threads", &out->threads},
                 {"poll", &out->poll}};
  struct option table[LENGTH(numbers) + 1] = {0};
  for (int i = 0; i < LENGTH(numbers); i++)
    table[i] = (struct option){numbers[i].name, required_argument, NULL, i};
  for (int i; (i = getopt_long(argc, argv, "", table, NULL)) != -1;) {
    if (i >= LENGTH(numbers)) bench_fail("tests/bench/harness/harness.h lists the options");
    *numbers[i].value = atoi(optarg);
  }
  if (optind != argc - 1 || out->n < 1 || out->levels < 1 || out->fields < 1 || out->nx < 1 ||
      out->ny < 1 || out->blocks < 1 || out->states < 1)
    bench_fail("usage: %s --n=N --levels=N --fields=N --nx=N --ny=N DIRECTORY", argv[0]);
  out->directory = argv[optind];
  if (out->arrays == 0) out->arrays = out->fields;
}

/* Ranks that wait for MPI to start or end wake so often that a hundred starve those at work. */
static void lengthen_naps(bool longer) { prctl(PR_SET_TIMERSLACK, longer ? 20000000UL : 0UL); }

void bench_start(bench *run, int argc, char **argv) {
  *run = (bench){.comm = MPI_COMM_NULL, .recording = true};
  parse_options(&run->options, argc, argv);
  int wanted = run->options.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, given, ranks;
  lengthen_naps(true);
  MPI_Init_thread(NULL, NULL, wanted, &given);
  lengthen_naps(false);
  if (given < wanted) bench_fail("this MPI lacks the thread level that the case needs");
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  run->size = run->options.nx * run->options.ny / run->options.blocks;
  run->writers = ranks - run->size;
  if (run->writers < 0) bench_fail("%d ranks are too few for %d tiles", ranks, run->size);
  run->output = text_format("%s/output", run->options.directory);
  MPI_Barrier(MPI_COMM_WORLD);
  run->since = bench_now();
}

void bench_join(bench *run, MPI_Comm comm) {
  double started = bench_now();
  bench_open_gate(run, comm);
  run->starting = bench_span(run, run->since, started);
  run->tile = bench_make_tile(&run->options, run->rank);
  run->tile.memory = bench_pages(run->options.arrays * run->tile.array_bytes);
  bench_fill(run);
  run->since = bench_begin(run);
}

void bench_record(const bench *run, const char *figure, double value) {
  if (run->comm == MPI_COMM_NULL || run->rank != 0 || !run->recording) return;
  printf("sample %s %.9g\n", figure, value);
  fflush(stdout);
}

void bench_finish(bench *run) {
  if (run->comm != MPI_COMM_NULL) {
    double end = bench_now();
    bench_record(run, "finalize", bench_span(run, run->since, end));
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  double mine = run->comm == MPI_COMM_NULL ? (double)usage.ru_maxrss / 1024 : 0, peak;
  MPI_Allreduce(&mine, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (run->writers > 0) bench_record(run, "peak_mib", peak);
  bench_free_tile(&run->tile);
  free(run->output);
  lengthen_naps(true);
  MPI_Finalize();
}
