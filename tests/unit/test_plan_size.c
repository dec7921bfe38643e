/* Each rank's share of a plan for C720, with 400 fields on 126 x 798 = 100,548 ranks. A share runs
 * in a process of its own, whose peak memory is checked and whose processor time is printed. */
#include "client/instance.h"
#include "common/band.h"
#include "server/server.h"
#include "store/formats/chunk_list.h"
#include "store/temporary_file.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { N = 720, ROWS = 6 * N, LEVELS = 72, FIELDS = 400, NX = 126, NY = 798 };

static void make_plan(schema *state, plan *the_plan, int writers, format_id kind) {
  *state = (schema){.name = text_copy("size"), .storage.format = kind};
  for (int f = 0; f < FIELDS; f++) {
    char *name = text_format("v%d", f);
    schema_add_shaped(state, name, CAIRN_F64, 3, (const char *[]){"lev", "lat", "lon"},
                      (int64_t[]){LEVELS, ROWS, N}, &(failure){0});
    free(name);
  }
  plan_make(the_plan, state, (spread[]){WHOLE_EVERYWHERE, DECOMPOSED, DECOMPOSED},
            server_plan_options(state, NX * NY, writers, 256 * MIB));
}

static selection piece_of(int64_t length, int parts, int n) {
  int64_t start = length * n / parts;
  return selection_of_range(start, length * (n + 1) / parts - start);
}

/* Gives a rank's parts, and its claims to the writers of the first writer groups. */
static void claim_tile(const plan *the_plan, int rank, int writer_groups, parts *cut,
                       blob *claims) {
  selection block[] = {piece_of(LEVELS, 1, 0), piece_of(ROWS, NY, rank / NX),
                       piece_of(N, NX, rank % NX)};
  tile_cut(the_plan, 0, block, 0, cut);
  parts_sort(cut);
  for (const part *one = cut->items; one < cut->items + cut->count; one++)
    for (int writer_group = 0; writer_group < writer_groups; writer_group++)
      claim_put(&claims[slab_writer(the_plan->slabs, one->cell, writer_group)], the_plan, one,
                block);
}

static bool as_root(int writers, format_id kind) {
  model_state state = {.io = NEW(cairn_io, 1), .credits = NEW(int, writers)};
  make_plan(&state.schema, &state.plan, writers, kind);
  blob *claims = NEW(blob, writers);
  claim_tile(&state.plan, 0, state.plan.slabs->writer_group_count, &state.parts, claims);
  for (int w = 0; w < writers; w++) state.credits[w] = claims[w].size > 0;
  flow_make(&state.writes, &state, NULL, NO_CAP);
  return state.writes.buffer_bytes >= 8L * FIELDS * LEVELS * (ROWS / NY) * (N / NX);
}

/* The first writer. Its time includes that of its peers, to make their claims. */
static bool as_leader(int writers, format_id kind) {
  schema state;
  plan the_plan;
  make_plan(&state, &the_plan, writers, kind);
  int64_t rows = slab_end_cell(the_plan.slabs, 0) * the_plan.slabs->cell[0];
  int ranks = (int)MIN(rows * NY / ROWS + 2, NY) * NX;
  blob *received = NEW(blob, ranks), *claims = NEW(blob, writers);
  for (int rank = 0; rank < ranks; rank++) {
    parts cut = {0};
    claim_tile(&the_plan, rank, 1, &cut, claims);
    received[rank] = blob_move(&claims[0]);
    free(cut.items);
  }
  band mine;
  band_start(&mine, &the_plan, 0);
  for (int rank = 0; rank < ranks; rank++) {
    if (received[rank].size) band_add_peer(&mine, rank, &received[rank]);
    blob_free(&received[rank]);
  }
  temporary_file file = {
      .format = format_of(&state), .plan = &the_plan, .regions = NEW(int64_t, writers)};
  return !band_settle(&mine, 0, &(failure){0}) &&
         (kind == FORMAT_CDF5 || temporary_file_place_regions(&file, 0) >= schema_bytes(&state));
}

/* What the leader does for each file, besides its share of the data. */
static bool as_indexer(int writers, format_id kind) {
  schema state;
  plan the_plan;
  make_plan(&state, &the_plan, writers, kind);
  temporary_file file = {
      .format = format_of(&state), .plan = &the_plan, .regions = NEW(int64_t, writers)};
  failure why;
  datafile header;
  datafile_from_state(&header, &state, format_of(&state), &the_plan, NULL);
  if (format_of(&state)->make_template(&file.template, &header, &why)) return false;
  chunk_list chunks = chunk_list_planned(&the_plan, file.regions, 0, writers);
  contents written = {.header = &header,
                      .crcs = NEW(uint32_t, FIELDS),
                      .chunks = &chunks,
                      .data_end = temporary_file_place_regions(&file, 0)};
  return !format_of(&state)->complete(&file.template, &written, &(metadata){0}, &why);
}

typedef bool share_of_work(int writers, format_id kind);

static void check_share(const char *role, share_of_work *share, int writers, format_id kind) {
  pid_t child = fork();
  if (!child) _exit(!share(writers, kind));
  struct rusage used;
  int outcome;
  assert_int_equal(wait4(child, &outcome, 0, &used), child);
  timeradd(&used.ru_utime, &used.ru_stime, &used.ru_utime);
  print_message("%s, %s, %6d writers: %.3f s, %ld MiB\n", role,
                kind == FORMAT_CDF5 ? "cdf5   " : "netcdf4", writers,
                (double)used.ru_utime.tv_sec + 1e-6 * (double)used.ru_utime.tv_usec,
                used.ru_maxrss / 1024);
  assert_int_equal(outcome, 0);
  /* A sanitizer's own memory would count. */
  bool sanitized = dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init");
  if (!sanitized) assert_true(used.ru_maxrss < 100L * 1024);
}

static void check_shares(const char *role, share_of_work *share) {
  static const int counts[] = {1, 6, 96, NY, 2500, NX * NY};
  for (int n = 0; n < LENGTH(counts); n++) {
    check_share(role, share, counts[n], FORMAT_NETCDF4);
    check_share(role, share, counts[n], FORMAT_CDF5);
  }
}

static void a_compute_rank_plans_in_100_mib(void **unused) {
  (void)unused;
  check_shares("root", as_root);
}

static void a_writer_plans_in_100_mib(void **unused) {
  (void)unused;
  check_shares("leader", as_leader);
}

static void the_leader_indexes_a_file_in_100_mib(void **unused) {
  (void)unused;
  check_share("header and index", as_indexer, NY, FORMAT_NETCDF4);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_compute_rank_plans_in_100_mib),
                                     cmocka_unit_test(a_writer_plans_in_100_mib),
                                     cmocka_unit_test(the_leader_indexes_a_file_in_100_mib)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
