/* The planner, in one process. */
#include "common/band.h"
#include "common/checksum.h"
#include "common/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static schema three_dims(const int64_t *lengths, int field_count) {
  static const char *const dims[] = {"lev", "lat", "lon"};
  schema state = {0};
  failure why;
  for (int d = 0; d < 3; d++) {
    dim added;
    assert_int_equal(schema_define_dim(&state, dims[d], lengths[d], false, &added, &why), 0);
    schema_add_dim(&state, &added);
  }
  for (int f = 0; f < field_count; f++) {
    char *name = text_format("v%d", f);
    field added;
    assert_int_equal(schema_define_field(&state, name, f % 2 ? CAIRN_U8 : CAIRN_F64,
                                         f % 3 == 2 ? "lat lon" : "lev lat lon", &added, &why),
                     0);
    schema_add_field(&state, &added);
    free(name);
  }
  return state;
}

static void check_region(const plan *the_plan, int writer, int64_t *covered) {
  int64_t end = 0;
  for (chunk_iterator chunk = chunk_iterator_start(the_plan, writer, NULL);
       chunk_iterator_next(&chunk);) {
    assert_true(chunk.offset >= end);
    end = chunk.offset + chunk.bytes;
    assert_int_equal(chunk.batch_offset % file_alignment(), 0);
    assert_true(end - chunk.batch_offset <= BATCH_BYTES);
    assert_true(end - chunk.window_offset <= the_plan->window_bytes);
    covered[chunk.field] += shape_volume(chunk.box.rank, chunk.box.count);
  }
}

static void chunks_cover_each_field_and_fit_their_buffers(void **unused) {
  (void)unused;
  enum { FIELDS = 7 };
  uint64_t seed = 1;
  for (int trial = 0; trial < 500; trial++) {
    int64_t lengths[3], covered[FIELDS] = {0};
    spread spreads[3];
    for (int d = 0; d < 3; d++) {
      seed = hash_mix(seed, 0);
      lengths[d] = (int64_t)(seed % (2U << (seed >> 32) % 11));
      spreads[d] = (spread)((seed >> 48) % 3);
    }
    schema state = three_dims(lengths, FIELDS);
    plan the_plan;
    plan_make(&the_plan, &state, spreads,
              (plan_options){1 + trial % 13, (4 + trial % 29) * MIB, trial % 2, trial % 5});
    for (int w = 0; w < the_plan.writer_count; w++) check_region(&the_plan, w, covered);
    for (int f = 0; f < FIELDS; f++)
      assert_int_equal(covered[f], shape_volume(state.fields[f].rank, state.fields[f].shape));
    plan_free(&the_plan);
    schema_free(&state);
  }
}

static void add_claims(band *mine, int rank, const selection *block) {
  parts cut = {0};
  blob claims = {0};
  for (int s = 0; s < mine->plan->slab_count; s++) tile_cut(mine->plan, s, block, 0, &cut);
  for (const part *one = cut.items; one < cut.items + cut.count; one++)
    if (slab_writer(&mine->plan->slabs[one->slab], one->cell, 0) == mine->writer)
      claim_put(&claims, mine->plan, one, block);
  if (claims.size) band_add_peer(mine, rank, &claims);
  blob_free(&claims);
  free(cut.items);
}

static void a_writer_hears_only_from_the_ranks_of_its_band(void **unused) {
  (void)unused;
  enum { N = 180, NX = 16, NY = 90, WRITERS = 7, ROWS = 6 * N / NY };
  schema state = three_dims((int64_t[]){72, 6L * N, N}, 400);
  plan the_plan;
  plan_make(&the_plan, &state, (spread[]){WHOLE_EVERYWHERE, DECOMPOSED, DECOMPOSED},
            (plan_options){WRITERS, 32 * MIB, false, 0});
  assert_int_equal(the_plan.slab_count, 1);
  for (int w = 0; w < WRITERS; w++) {
    band mine;
    band_start(&mine, &the_plan, w);
    for (int rank = 0; rank < NX * NY; rank++) {
      int64_t west = rank % NX * N / NX, east = (rank % NX + 1) * N / NX, row = rank / NX;
      add_claims(&mine, rank,
                 (selection[]){selection_of_range(0, 72), selection_of_range(row * ROWS, ROWS),
                               selection_of_range(west, east - west)});
    }
    failure why;
    assert_int_equal(band_settle(&mine, 0, &why), CAIRN_OK);
    assert_in_range(mine.peer_count, NX, NX * NY / WRITERS + 2 * NX);
    band_free(&mine);
  }
  plan_free(&the_plan);
  schema_free(&state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(chunks_cover_each_field_and_fit_their_buffers),
      cmocka_unit_test(a_writer_hears_only_from_the_ranks_of_its_band),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
