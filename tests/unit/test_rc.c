/* ESMF's grammar, and Cairn's own keys in it. */
#include "tests/unit/settings_support.h"

/* A key's tokens, each followed by "|". */
static const char *tokens(const char *component, const char *key) {
  static char text[RC_TOKEN];
  char token[RC_TOKEN], *out = text;
  rc_entry entry;
  OK(rc_find(&got.rc, component, key, &entry, &why));
  if (!entry.line) return "absent";
  while (rc_token(&entry, token)) out = stpcpy(stpcpy(out, token), "|");
  return text;
}

TEST(comments_blanks_and_dollars_go) {
  OK(rc("\t A:\tone  two # it's a comment\n\nB: 1 $ \n2\nC: 'x # y' \"it's\" a,b\n#D: 1\n"));
  assert_string_equal(tokens(NULL, "A"), "one|two|");
  assert_string_equal(tokens(NULL, "B"), "1|");
  assert_string_equal(tokens(NULL, "C"), "x # y|it's|a,b|");
  assert_string_equal(tokens(NULL, "D"), "absent");
  REFUSED(rc("A: 1\nB: it's # open\n"), "model.rc:2: a quote is not closed");
}

TEST(a_key_starts_its_line_and_the_first_wins) {
  OK(rc("free text\nXA: 0\na: 0\nA : 0\nA:1\nA: 2\nB::: 3\nTABLE::\n  C: 4\n::\n"));
  assert_string_equal(tokens(NULL, "A"), "1|");
  assert_string_equal(tokens(NULL, "B"), "3|");
  assert_string_equal(tokens(NULL, "C"), "4|");
}

TEST(components_are_searched_in_mapls_order) {
  static const char *const lines[] = {"a:b.KEY: 0\n", "KEY: 1\n", "b_KEY: 2\n", "a:b_KEY: 3\n"};
  char text[64] = "";
  for (int i = 0; i < LENGTH(lines); i++) {
    OK(rc(strcat(text, lines[i])));
    assert_int_equal(*tokens("a:b", "KEY"), '0' + i);
  }
  assert_string_equal(tokens("other", "KEY"), "1|");
}

TEST(integers_are_rounded_reals) {
  static const char *const keys[] = {"A", "B", "C", "D", "E", "ABSENT"};
  static const int expected[] = {0, 10, 5, 200, 7, -1};
  OK(rc("A: 000000\nB: 010 11\nC: 4.6\nD: 2e2\nE: 7,\nF: 1,2\nG: -1\nH:\n"));
  int value;
  for (int i = 0; i < LENGTH(keys); i++) {
    value = -1;
    OK(rc_integer(&got.rc, NULL, keys[i], 0, &value, &why));
    assert_int_equal(value, expected[i]);
  }
  REFUSED(rc_integer(&got.rc, NULL, "F", 0, &value, &why), "model.rc:6: F: \"1,2\"");
  REFUSED(rc_integer(&got.rc, NULL, "G", 0, &value, &why), "from 0");
  REFUSED(rc_integer(&got.rc, NULL, "H", 0, &value, &why), "model.rc:8: H: there is no value");
}

TEST(logicals_take_every_spelling) {
  static const char *const words[] = {"f",   "T", "False", "true", ".FALSE.", ".true.", ".f.",
                                      ".T.", "n", "Y",     "NO",   "yes",     "off",    "On"};
  for (int i = 0; i < LENGTH(words); i++) {
    char *text = text_format("NX: 1\nNY: 6\nWRITE_RESTART_BY_OSERVER: %s\n", words[i]);
    OK(rc(text));
    assert_int_equal(loaded.spare_ranks_write, i % 2);
    free(text);
  }
  REFUSED(rc("overwrite_checkpoint: sure"), "model.rc:1: overwrite_checkpoint: \"sure\"");
}

TEST(cairns_keys_feed_the_same_table) {
  OK(rc("writers: 9\nCAIRN_WRITERS: 1 per node # one\ncairn_keep : 2\nCAIRN_DIRECTORY: 'a #b'\n"
        "CAIRN_EVERY: \"6 hours\" '1 month'\nCAIRN_AT: 20190701 060000, 20190702 000000\n"));
  assert_true(got.writers.count == 1 && got.writers.unit == SHARE_PER_NODE && got.keep == 2);
  assert_string_equal(got.directory, "a #b");
  assert_string_equal(marks(), "21600 s; 1 months; 0 s from 2019-07-01 06:00:00; "
                               "0 s from 2019-07-02 00:00:00; ");
  REFUSED(rc("\nCAIRN_WRITRES: 2"), "model.rc:2: unknown setting \"WRITRES\"; did you mean");
  REFUSED(rc("CAIRN_KEEP: 1\nCAIRN_KEEP: 2"), "model.rc:2: \"keep\" is already set at model.rc:1");
  REFUSED(rc("CAIRN_KEEP = 1"), "CAIRN_KEY: value");
  REFUSED(rc("CAIRN_KEEP:"), "give one value");
}

TEST(rc_files_narrow_and_mapls_keys_stop_overwriting) {
  OK(rc("NX: 1\nCAIRN_KEEP: 2"));
  assert_true(got.allow_narrowing && got.overwrite && loaded.keys == MAPL_NO_KEYS);
  OK(rc("a:b_INTERNAL_CHECKPOINT_FILE: a"));
  assert_false(got.overwrite);
  OK(rc("overwrite_checkpoint: .true.\nCAIRN_ALLOW_NARROWING: no"));
  assert_true(got.overwrite && !got.allow_narrowing);
  OK(load("a.rc", "overwrite_checkpoint: .false.", ENV("CAIRN_OVERWRITE=yes")));
  assert_true(got.overwrite);
}

TEST(a_placeholder_is_named_only_where_it_is_needed) {
  OK(rc(
      "NUM_WRITERS: 1\nDT: @DT\n@COUPLED OGCM.NX: @OGCM_NX\nCAIRN_DIRECTORY: @GEOSgcm_App/a@b\n"));
  REFUSED(rc("NUM_WRITERS: 1\nNX: @NX"), "model.rc:2: NX: the placeholder @NX has not been filled");
  REFUSED(rc("NUM_WRITERS: ${RUNDIR_N}"), "placeholder ${RUNDIR_N} ");
  REFUSED(rc("CAIRN_DIRECTORY: $SCRATCH/run"), "placeholder $SCRATCH ");
  REFUSED(rc("RECORD_FREQUENCY: 0\nRECORD_REF_DATE: >>>REFDATE<<<"), "placeholder >>>REFDATE<<< ");
  REFUSED(rc("@LATLON NUM_WRITERS: 2"), "placeholder @LATLON ");
  REFUSED(rc("@COUPLEDCAIRN_KEEP: 2"), "placeholder @COUPLED");
}

TEST(the_example_loads_however_it_is_saved) {
  char *text = read_from_project("config/cairn.rc");
  check_saved_forms("cairn.rc", text);
  assert_string_equal(marks(), "86400 s from 2000-01-01 00:00:00; 1 months; ");
  assert_string_equal(resolve(8, 8), "mmmmmmww");
  assert_string_equal(got.notes, "");
  free(text);
}

TEST(input_past_a_limit_is_refused) {
  char *fits = repeat("", "KEY: 0123456789 # not counted\n", RC_TEXT_LIMIT / 16);
  char *texts[] = {repeat(fits, "x", 1), repeat("", "\n", RC_LINE_LIMIT + 1),
                   repeat("RECORD_FREQUENCY:", " monthly", 1025), repeat("", "#", 2 << 20)};
  static const char *const limits[] = {"256 KiB", "32768 lines", "1024 intervals", "1 MiB"};
  OK(rc(fits));
  for (int i = 0; i < LENGTH(texts); i++) {
    REFUSED(rc(texts[i]), limits[i]);
    free(texts[i]);
  }
  free(fits);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(comments_blanks_and_dollars_go),
      cmocka_unit_test(a_key_starts_its_line_and_the_first_wins),
      cmocka_unit_test(components_are_searched_in_mapls_order),
      cmocka_unit_test(integers_are_rounded_reals),
      cmocka_unit_test(logicals_take_every_spelling),
      cmocka_unit_test(cairns_keys_feed_the_same_table),
      cmocka_unit_test(rc_files_narrow_and_mapls_keys_stop_overwriting),
      cmocka_unit_test(a_placeholder_is_named_only_where_it_is_needed),
      cmocka_unit_test(the_example_loads_however_it_is_saved),
      cmocka_unit_test(input_past_a_limit_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
