/* MAPL's keys for the whole job. Roles: m model, w writer, e either, s server, . idle. */
#include "tests/unit/settings_support.h"

#define SIX "NX: 1\nNY: 6\n"
#define OSERVER SIX "WRITE_RESTART_BY_OSERVER: YES\n"
#define DIRECT SIX "WRITE_RESTART_BY_OSERVER: NO\n"

TEST(ranks_get_the_roles_that_the_keys_give) {
  static const struct {
    const char *text;
    int per_node;
    const char *roles;
    rank_share writers, inline_writers;
    const char *note;
  } cases[] = {
      {OSERVER, 4, "mmmmmmww", {2, SHARE_RANKS}, {1, SHARE_PER_NODE}, ""},
      {OSERVER, 3, "mmmmmm", {0}, {1, SHARE_PER_NODE}, "no rank to spare"},
      {OSERVER "NUM_WRITERS: 3", 3, "mmmmmm", {0}, {3, SHARE_RANKS}, "inline (3 in all)"},
      {OSERVER "NUM_WRITERS: 2", 2, "mmmmmm", {0}, {1, SHARE_PER_NODE}, "inline (1 per node)"},
      {OSERVER "IOSERVER_NODES: 1", 3, "mmmmmmsss", {0}, {1, SHARE_PER_NODE}, "no rank to spare"},
      {OSERVER "IOSERVER_NODES: 1", 4, "mmmmmmwwssssw", {3, SHARE_RANKS}, {1, SHARE_PER_NODE}, ""},
      {OSERVER "IOSERVER_NODES: 1", 8, "mmmmmmss", {0}, {1, SHARE_PER_NODE}, "left to History's"},
      {OSERVER "CAIRN_WRITERS: 0", 8, "mmmmmm..", {0}, {1, SHARE_PER_NODE}, "2 ranks beyond"},
      {DIRECT, 3, "mmmmmm", {0}, {1, SHARE_RANKS}, ""},
      {DIRECT "NUM_WRITERS: 6", 4, "mmmmmm.", {0}, {6, SHARE_RANKS}, "set WRITE_RESTART_BY"},
      {DIRECT "CAIRN_INLINE_WRITERS: 2", 3, "mmmmmm", {0}, {2, SHARE_RANKS}, ""},
      {DIRECT "CAIRN_WRITERS: 1", 3, "mmmmmmw", {1, SHARE_RANKS}, {1, SHARE_PER_NODE}, ""},
      {DIRECT "CAIRN_WRITERS: 1/node", 4, "eeeeeeee", {1, SHARE_PER_NODE}, {1, SHARE_PER_NODE}, ""},
      {"NUM_WRITERS: 2", 2, "eeee", {0}, {2, SHARE_RANKS}, ""},
      {SIX "CAIRN_WRITERS: 1", 2, "eee", {1, SHARE_RANKS}, {1, SHARE_PER_NODE}, ""}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(rc(cases[i].text));
    const char *roles = resolve((int)strlen(cases[i].roles), cases[i].per_node);
    OK(!roles);
    assert_string_equal(roles, cases[i].roles);
    assert_memory_equal(&got.writers, &cases[i].writers, sizeof(rank_share));
    assert_memory_equal(&got.inline_writers, &cases[i].inline_writers, sizeof(rank_share));
    CONTAINS(got.notes, cases[i].note);
    assert_int_equal(!*got.notes, !*cases[i].note);
  }
}

TEST(a_job_that_does_not_fit_is_refused_with_the_arithmetic) {
  static const char *const cases[][2] = {
      {"NX: 2\nNY: 6\nNUM_WRITERS: 1", "NX x NY is 12, but the job has 8 ranks"},
      {DIRECT "NUM_WRITERS: 7", "NUM_WRITERS is 7, but the model has 6 ranks"},
      {OSERVER "CAIRN_WRITERS: 3", "which leaves 2"},
      {OSERVER "IOSERVER_NODES: 1\nCAIRN_WRITERS: 1 node", "cannot count by nodes"}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(rc(cases[i][0]));
    assert_null(resolve(8, 2));
    CONTAINS(why.message, cases[i][1]);
  }
  REFUSED(rc("NX: 1\nWRITE_RESTART_BY_OSERVER: YES"), "add NY");
  REFUSED(rc("NX: 100000\nNY: 100000\nNUM_WRITERS: 1"), "more ranks than MPI has");
}

TEST(records_become_marks) {
  OK(rc("RECORD_FREQUENCY: 1680000 monthly 013015 0\n"
        "RECORD_REF_DATE: 20000101 0 20190701 20191231\nRECORD_REF_TIME: 000000 0 030000 240000"));
  assert_string_equal(marks(), "604800 s from 2000-01-01 00:00:00; 1 months; "
                               "5415 s from 2019-07-01 03:00:00; 0 s from 2020-01-01 00:00:00; ");
  OK(rc("RECORD_FREQUENCY: monthly\nRECORD_REF_DATE: @UNUSED"));
  assert_string_equal(marks(), "1 months; ");
  REFUSED(rc("RECORD_FREQUENCY: 240000"), "model.rc:1: RECORD_FREQUENCY: give each frequency");
  REFUSED(rc("RECORD_FREQUENCY: 1 2\nRECORD_REF_DATE: 20000101\nRECORD_REF_TIME: 0 0"),
          "give each");
  REFUSED(rc("RECORD_FREQUENCY: 060000,120000"), "write HHMMSS or monthly");
  REFUSED(rc("RECORD_FREQUENCY: 1\nRECORD_REF_DATE: 20190229\nRECORD_REF_TIME: 0"),
          "model.rc:2: RECORD_REF_DATE: 20190229 is not a date");
}

TEST(the_start_is_due_only_when_it_is_the_reference) {
  for (int day = 1; day <= 3; day++) {
    bool due;
    OK(rc("RECORD_FREQUENCY: 240000\nRECORD_REF_DATE: 20190702\nRECORD_REF_TIME: 000000"));
    OK(mapl_start_segment(&got, &(cairn_clock){0, 2019, 7, day, 0, 0, 0}, &due, &why));
    assert_int_equal(due, day == 2);
  }
}

TEST(keys_that_do_not_do_what_they_seem_to_are_noted_once) {
  static const char *const cases[][2] = {
      {"ROMIO_CB_WRITE: enable", "model.rc:1: ROMIO_CB_WRITE has no effect: only the format"},
      {"A_INTERNAL_RESTART_TYPE: binary\nB_IMPORT_RESTART_TYPE: pnc4", "own bytes give its type"},
      {"NUM_READERS: 6", "only counts split files"},
      {"DYN_RECORD_FREQUENCY: 240000", "the whole job follows RECORD_FREQUENCY"},
      {"OVERWRITE_CHECKPOINT: true", "letter case counts"},
      {"A_INTERNAL_RESTART_FILE : a", "no blank may precede its colon"},
      {"A_INTERNAL_RESTART_FILE: -a_rst", "keeps its leading sign"},
      {"SPLIT_CHECKPOINT: .true.", "MAPL would take the opposite"},
      {"MAPL_ENABLE_BOOTSTRAP: .false.", "MAPL would take the opposite"},
      {"RECORD_FINAL: no", "MAPL would take the opposite"},
      {"ROOT_CF: GCHP.rc", "give Cairn its ROOT_CF, GCHP.rc"}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(rc(cases[i][0]));
    CONTAINS(got.notes, cases[i][1]);
    assert_string_equal(strchr(got.notes, '\n'), "\n");
  }
  OK(rc("SPLIT_CHECKPOINT: yes\nMAPL_ENABLE_BOOTSTRAP: no\nRECORD_FINAL: NO\nNUM_READERS: 1"));
  assert_string_equal(got.notes, "");
}

TEST(mapl3_servers_take_nodes_and_the_rest_write) {
  const char *text = "mapl:\n  model_petcount: 3\n  servers: {pfio: {num_nodes: 1}, "
                     "mit: {num_nodes: 1}, model: {num_nodes: any}}\nkeep: 2\nother: {a: b}\n";
  OK(yaml(text));
  assert_int_equal(got.keep, 2);
  assert_string_equal(resolve(10, 2), "mmmwssssww");
  CONTAINS(got.notes, "enabled is not true");
  OK(yaml(text));
  assert_null(resolve(6, 2));
  CONTAINS(why.message, "asks for 2 nodes beyond the model's 2, but the job has 1");
}

#define ALARMS "cap:\n  checkpointing:\n    enabled: yes\n    alarms:\n"

TEST(mapl3_alarms_become_marks) {
  bool due;
  OK(yaml(ALARMS "    - {frequency: P1M, refTime: 2019-01-30T00:00:00}\n"
                 "    - times: [2019-02-30T12:00:00]\n    - offsets: [PT36H, P1M]\n"
                 "esmf: {defaultCalKind: ESMF_CALKIND_360DAY}\n"));
  OK(mapl_start_segment(&got, &(cairn_clock){0, 2019, 2, 30, 0, 0, 0}, &due, &why));
  assert_false(due);
  assert_string_equal(marks(), "1 months from 2019-01-30 00:00:00; 0 s from 2019-02-30 12:00:00; "
                               "0 s from 2019-03-01 12:00:00; 0 s from 2019-03-30 00:00:00; ");
  assert_string_equal(got.directory, "checkpoint");
  OK(yaml("cap: {checkpointing: {alarms: [{times: [2019-07-01]}]}}"));
  assert_string_equal(marks(), "");
}

TEST(mapl3_mistakes_are_refused_with_their_line) {
  static const char *const cases[][2] = {
      {ALARMS "    - {frequncy: PT6H}", "yaml:5: alarms: unknown key \"frequncy\"; did you mean"},
      {ALARMS "    - {frequency: PT6H}", "cairn.yaml:5: alarms: give both frequency and refTime"},
      {ALARMS "    - {offsets: [3 steps]}", "not model time"},
      {ALARMS "    - PT6H", "cairn.yaml:5: alarms: write keys"},
      {ALARMS "    enabled: no", "\"enabled\" is given twice"},
      {"mapl: {model_petcount: all}", "cairn.yaml:1: model_petcount: \"all\""},
      {"mapl: {servers: {pfio: {num_nodes: 1}}}", "add mapl.model_petcount"},
      {"mapl: {}\nwritres: 2", "did you mean \"writers\""},
      {"cap: {}\nesmf: {defaultCalKind: ESMF_CALKIND_JULIAN}", "unknown calendar \"JULIAN\""}};
  for (int i = 0; i < LENGTH(cases); i++) REFUSED(yaml(cases[i][0]), cases[i][1]);
}

TEST(mapl3_final_false_is_noted_as_having_no_effect) {
  OK(yaml(ALARMS "    final: true"));
  assert_string_equal(got.notes, "");
  OK(yaml(ALARMS "    final: false"));
  CONTAINS(got.notes, "final has no effect");
  REFUSED(yaml(ALARMS "    final: perhaps"), "cairn.yaml:5: final");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ranks_get_the_roles_that_the_keys_give),
      cmocka_unit_test(a_job_that_does_not_fit_is_refused_with_the_arithmetic),
      cmocka_unit_test(records_become_marks),
      cmocka_unit_test(the_start_is_due_only_when_it_is_the_reference),
      cmocka_unit_test(keys_that_do_not_do_what_they_seem_to_are_noted_once),
      cmocka_unit_test(mapl3_servers_take_nodes_and_the_rest_write),
      cmocka_unit_test(mapl3_alarms_become_marks),
      cmocka_unit_test(mapl3_final_false_is_noted_as_having_no_effect),
      cmocka_unit_test(mapl3_mistakes_are_refused_with_their_line)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
