/* The format, compression and splitting of each state, and MPI-IO's hints. */
#include "tests/unit/settings_support.h"

static void check(const char *state, format_id format, int compression, bool split) {
  storage found = settings_storage(&got, state);
  assert_int_equal(found.format, format);
  assert_int_equal(found.compression, compression);
  assert_int_equal(found.split, split);
}

TEST(each_format_has_its_name) {
  static const char *const files[] = {"format: NetCDF-4", "format: hdf5", "format: CDF-5",
                                      "format: cdf2",     "format: cdf1", "format: PnetCDF",
                                      "format: binary"};
  for (int i = 0; i < LENGTH(files); i++) {
    OK(yaml(files[i]));
    check("any", (format_id)i, COMPRESSION_NONE, false);
  }
}

TEST(a_states_own_item_wins_in_every_way_of_writing_it) {
  static const char *const files[][2] = {
      {"a.yaml", "format: [hdf5, ocean=binary]\ncompression: [ocean = none, fast, ice=9]\n"
                 "split: ice=yes"},
      {"a.yaml", "format: {default: hdf5, Ocean: binary}\nsplit: {ice: true}\n"
                 "compression:\n  default: fast\n  ocean: 0\n  ice: 9"},
      {"a.rc", "CAIRN_FORMAT: hdf5, ocean=binary\nCAIRN_SPLIT: no; ice=.true.\n"
               "CAIRN_COMPRESSION: 'fast' 'ocean=off' 'ice=9'"}};
  for (int i = 0; i < LENGTH(files); i++) {
    OK(load(files[i][0], files[i][1], NULL));
    check("atmos", FORMAT_HDF5, COMPRESSION_FAST, false);
    check("ocean", FORMAT_BINARY, COMPRESSION_NONE, false);
    check("ice", FORMAT_HDF5, 9, true);
  }
}

TEST(the_environment_replaces_the_whole_list) {
  OK(load("a.yaml", "format: [cdf5, ocean=binary]", ENV("CAIRN_FORMAT=ice=hdf5")));
  check("ocean", FORMAT_NETCDF4, COMPRESSION_NONE, false);
  check("ice", FORMAT_HDF5, COMPRESSION_NONE, false);
}

TEST(a_stripe_is_automatic_or_whole_pages) {
  OK(yaml("stripe_size: AUTO"));
  assert_int_equal(settings_storage(&got, "any").stripe_size, 0);
  OK(yaml("stripe_size: 16M"));
  assert_int_equal(settings_storage(&got, "any").stripe_size, 16 << 20);
  assert_int_equal(yaml("stripe_size: 1 MB"), CAIRN_ERR_SETTING);
  assert_int_equal(yaml("stripe_size: 0"), CAIRN_ERR_SETTING);
}

TEST(hints_become_lines) {
  OK(yaml("hints: [striping_factor = 16, 'cb_config_list=*:2']"));
  assert_string_equal(got.hints, "striping_factor=16\ncb_config_list=*:2\n");
  OK(yaml("hints: {romio_no_indep_rw: true}"));
  assert_string_equal(got.hints, "romio_no_indep_rw=true\n");
}

#define MAPL_HINTS "ROMIO_CB_WRITE: enable\nROMIO_CB_READ: disable\nCB_BUFFER_SIZE: 1048576\n"

TEST(mapls_hints_count_once_a_state_uses_pnetcdf) {
  OK(rc(MAPL_HINTS "CAIRN_FORMAT: A_INTERNAL=pnetcdf\nCAIRN_HINTS: romio_cb_read=enable"));
  assert_string_equal(got.hints,
                      "romio_cb_read=enable\nromio_cb_write=enable\ncb_buffer_size=1048576\n");
  assert_string_equal(got.notes, "");
  OK(rc(MAPL_HINTS "CAIRN_FORMAT: cdf5"));
  CONTAINS(got.notes, "CB_BUFFER_SIZE has no effect");
}

TEST(mistakes_are_refused_with_the_cause) {
  static const char *const cases[][2] = {
      {"format: ocean=binray",
       "cairn.yaml:1: format: unknown format \"binray\"; did you mean \"bin"},
      {"format: [cdf5, hdf5]", "second value for every state"},
      {"format: [a=cdf5, A=hdf5]", "named twice"},
      {"format: =cdf5", "needs a state's name"},
      {"format: ocean:cdf5", "write state=value"},
      {"format:\n  a: cdf5\n  b: [hdf5]", "cairn.yaml:3: format: a plain value"},
      {"compression: zstd", "none, fast, or a level"},
      {"compression: 10", "none, fast, or a level"},
      {"compression: -1", "none, fast, or a level"},
      {"split: a=4", "neither true nor false"},
      {"hints: cb_nodes", "not a hint"},
      {"hints: cb_nodes=", "not a hint"},
      {"hints: \"a=1\\nb=2\"", "not a hint"},
      {"hints: [a=1, a=2]", "given twice"},
      {"hints: a_key_that_is_longer_than_mpi_allows=1", "limit of 35 bytes"}};
  for (int i = 0; i < LENGTH(cases); i++) REFUSED(yaml(cases[i][0]), cases[i][1]);
}

TEST(lists_past_their_limits_are_refused) {
  static const char *const cases[][2] = {{"format", "limit of 128"}, {"hints", "limit of 4095"}};
  for (int i = 0; i < LENGTH(cases); i++) {
    char text[8192], *out = text + sprintf(text, "%s: ", cases[i][0]);
    for (int item = 0; item < 500; item++) out += sprintf(out, "s%d=cdf5,", item);
    REFUSED(yaml(text), cases[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_format_has_its_name),
      cmocka_unit_test(a_states_own_item_wins_in_every_way_of_writing_it),
      cmocka_unit_test(the_environment_replaces_the_whole_list),
      cmocka_unit_test(a_stripe_is_automatic_or_whole_pages),
      cmocka_unit_test(hints_become_lines),
      cmocka_unit_test(mapls_hints_count_once_a_state_uses_pnetcdf),
      cmocka_unit_test(mistakes_are_refused_with_the_cause),
      cmocka_unit_test(lists_past_their_limits_are_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
