#include "adapters/mapl/cube.h"
#include "common/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static int find(const char *text, int rank, int ranks, cairn_cube *cube, failure *why) {
  rc_file *rc = NEW(rc_file, 1);
  assert_int_equal(rc_parse(rc, "a.rc", text, why), CAIRN_OK);
  int code = cube_find(rc, "G", rank, ranks, cube, why);
  free(rc);
  return code;
}

static void sides_are_cut_as_mapl_cuts_them(void **state) {
  (void)state;
  const struct {
    int cells, parts, widths[5];
  } cases[] = {{18, 4, {5, 4, 4, 5}}, {48, 5, {10, 10, 8, 10, 10}}, {25, 4, {7, 6, 6, 6}}};
  for (int c = 0; c < LENGTH(cases); c++) {
    int widths[5] = {0};
    cube_split(cases[c].cells, cases[c].parts, widths);
    assert_memory_equal(widths, cases[c].widths, sizeof widths);
  }
}

static void the_widths_cover_the_side(void **state) {
  (void)state;
  for (int cells = 1; cells <= 200; cells++)
    for (int parts = 1; parts <= cells; parts++) {
      int widths[200], sum = 0;
      cube_split(cells, parts, widths);
      for (int p = 0; p < parts; sum += widths[p++]) assert_in_range(widths[p], 0, cells);
      assert_int_equal(sum, cells);
    }
}

static void assert_block(const cairn_cube *cube, int lon, int columns, int lat, int rows) {
  int found[] = {cube->lon_start, cube->lon_count, cube->lat_start, cube->lat_count};
  int wanted[] = {lon, columns, lat, rows};
  assert_memory_equal(found, wanted, sizeof found);
}

static void a_rank_gets_its_block_of_its_face(void **state) {
  (void)state;
  failure why;
  cairn_cube cube = {.n = 18, .nx = 4, .ny = 24};
  assert_int_equal(find("G.IM_WORLD: 90\nNX: 1", 21, 96, &cube, &why), CAIRN_OK);
  assert_block(&cube, 5, 4, 23, 4);
}

static void the_grids_keys_fill_the_cube(void **state) {
  (void)state;
  failure why;
  cairn_cube cube = {0};
  const char *text = "NX: 7\nNY: 12\nLM: 1\nG.NX: 2\nG.IM_WORLD: 10\nG.LM: 72\nG.IMS: 3 7\n"
                     "G.JMS: 4 6\nG.STRETCH_FACTOR: 2.5\nG.TARGET_LAT: 0\nG.TARGET_LON: -118.1";
  assert_int_equal(find(text, 7, 24, &cube, &why), CAIRN_OK);
  assert_block(&cube, 3, 7, 14, 6);
  assert_int_equal(cube.levels, 72);
  assert_true(cube.stretch_factor == 2.5F && cube.target_lat == 0 && cube.target_lon == -118.1F);
}

static void a_grid_that_cannot_be_is_refused_by_name(void **state) {
  (void)state;
#define C8 "\nG.IM_WORLD: 8\nNX: 2\nNY: 6"
  const char *cases[][2] = {{"NX: 2\nNY: 6", "G.IM_WORLD"},
                            {"G.LM: @AGCM_LM" C8, "@AGCM_LM"},
                            {"NX: 3\nNY: 4" C8, "multiple of 6"},
                            {"NX: 1" C8, "12 ranks"},
                            {"G.IM_WORLD: 1" C8, "C1"},
                            {"G.IMS: 4 5" C8, "add up to 8"},
                            {"G.IMS: 4 4 0" C8, "2 widths"},
                            {"G.JMS_FILE: JMS.rc" C8, "JMS_FILE"},
                            {"G.STRETCH_FACTOR: two" C8, "\"two\""},
                            {"G.STRETCH_FACTOR: 2\nG.TARGET_LAT: 1" C8, "G.TARGET_LON"},
                            {"G.STRETCH_FACTOR: 2\nG.TARGET_LAT: 242\nG.TARGET_LON: 37" C8, "242"}};
  for (int c = 0; c < LENGTH(cases); c++) {
    failure why;
    assert_int_not_equal(find(cases[c][0], 0, 12, &(cairn_cube){0}, &why), CAIRN_OK);
    if (!strstr(why.message, cases[c][1])) fail_msg("%s", why.message);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sides_are_cut_as_mapl_cuts_them),
                                     cmocka_unit_test(the_widths_cover_the_side),
                                     cmocka_unit_test(a_rank_gets_its_block_of_its_face),
                                     cmocka_unit_test(the_grids_keys_fill_the_cube),
                                     cmocka_unit_test(a_grid_that_cannot_be_is_refused_by_name)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
