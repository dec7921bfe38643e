/* Files, the environment, and the table that joins them. */
#include "config/keys.h"
#include "tests/unit/settings_support.h"

#include <signal.h>

TEST(defaults_are_as_documented) {
  OK(load(NULL, "", NULL));
  assert_int_equal(got.writers.count, 0);
  assert_true(got.inline_writers.count == 1 && got.inline_writers.unit == SHARE_PER_NODE);
  assert_true(got.writer_memory == 256 * MIB && got.snapshot_memory == 0);
  assert_string_equal(got.directory, "checkpoints");
  assert_false(got.directory_given || *got.start_from || got.keep || got.keep_every.count);
  assert_true(got.overwrite && !got.allow_narrowing && got.log && !got.return_errors);
  assert_true(got.schedule.count == 0 && got.schedule.calendar == CALENDAR_GREGORIAN);
  assert_true(got.walltime == 0 && got.job_end == 0 && got.timeout == 1800);
  assert_true(got.compute_timeout == 4 * 3600);
  assert_int_equal(got.signals, 1 << SIGUSR1);
  assert_false(*got.stop_file || *got.stats_file || *got.trace_file);
}

TEST(the_example_file_and_an_empty_one_give_the_defaults) {
  OK(load(NULL, "", NULL));
  char *defaults = summary();
  char *files[] = {read_from_project("config/cairn.yaml"), text_copy("---\n# nothing\n")};
  for (int i = 0; i < LENGTH(files); i++) {
    OK(yaml(files[i]));
    char *found = summary();
    assert_string_equal(found, defaults);
    free(found);
    free(files[i]);
  }
  free(defaults);
}

TEST(every_key_and_its_default_are_in_the_manual_and_the_example) {
  char *page = read_from_project("docs/settings.md");
  char *example = read_from_project("config/cairn.yaml");
  for (const setting_key *key = SETTING_KEYS; key < SETTING_KEYS + KEY_COUNT; key++) {
    char *row = text_format("\n| `%s` | `%s` |", key->name, key->initial);
    char *line = text_format("\n%s: %s", key->name, key->initial);
    CONTAINS(page, row);
    CONTAINS(example, line);
    free(row);
    free(line);
  }
  free(page);
  free(example);
}

static const char FULL[] =
    "writers: 2 nodes\ninline_writers: 3\nwriter_memory: 1 GiB\nsnapshot_memory: 8M\n"
    "directory: \"my run/%s $(x) #1\"\nstart_from: ../old\nkeep: 3\nkeep_every: 1 year\n"
    "overwrite: no\nallow_narrowing: .TRUE.\nevery:\n  - 10 steps\n  - 30 minutes wall\n"
    "at: [2019-02-30]\ncalendar: 360_day\nwalltime: 12:00:00\nsignals: [usr2, SIGTERM]\n"
    "stop_file: STOP\ntimeout: 0.5\nOn-Error: Return\nlog: off\nstats_file: s\ntrace_file: t\n";

TEST(each_key_reaches_its_member) {
  OK(yaml(FULL));
  assert_true(got.writers.count == 2 && got.writers.unit == SHARE_NODES);
  assert_true(got.inline_writers.count == 3 && got.inline_writers.unit == SHARE_RANKS);
  assert_true(got.writer_memory == 1024 * MIB && got.snapshot_memory == 8 * MIB);
  assert_string_equal(got.directory, "my run/%s $(x) #1");
  assert_string_equal(got.start_from, "../old");
  assert_true(got.directory_given && got.keep == 3);
  assert_true(got.keep_every.unit == IN_MONTHS && got.keep_every.count == 12);
  assert_true(!got.overwrite && got.allow_narrowing && got.return_errors && !got.log);
  assert_string_equal(marks(), "10 steps; 1800 wall; 0 s from 2019-02-30 00:00:00; ");
  assert_true(got.walltime == 43200 && got.timeout == 0.5 && got.compute_timeout == 0.5);
  assert_int_equal(got.signals, 1 << SIGUSR2 | 1 << SIGTERM);
  assert_string_equal(got.stop_file, "STOP");
  assert_string_equal(got.stats_file, "s");
  assert_string_equal(got.trace_file, "t");
}

TEST(how_yaml_is_saved_changes_nothing) { check_saved_forms("cairn.yaml", FULL); }

TEST(the_environment_wins_key_by_key) {
  OK(load("cairn.yaml", "every: [1 step, 2 steps]\nat: 2019-07-01\nkeep: 2\nlog: no\n",
          ENV("CAIRN_EVERY=6h, 1 month", "CAIRN_KEEP= all ", "CAIRN_LOG=", "CAIRN_DIRECTORY=a=b")));
  assert_string_equal(marks(), "21600 s; 1 months; 0 s from 2019-07-01 00:00:00; ");
  assert_true(got.keep == 0 && !got.log && got.directory_given);
  assert_string_equal(got.directory, "a=b");
  REFUSED(load(NULL, "", ENV("CAIRN_KEEP=some")), "CAIRN_KEEP: keep: \"some\"");
}

TEST(only_near_misses_are_refused_in_the_environment) {
  OK(load(NULL, "",
          ENV("CAIRN_SAMPLES=x", "CAIRN_BUILD=x", "CAIRN_MPIEXEC=x", "CAIRN_PEERS=x",
              "CAIRN_ROOT=x", "CAIRN_DIR=x", "CAIRN_HOME=x", "CAIRN_LIB=x", "CAIRN_AR=x",
              "CAIRN_SEED=x", "CAIRN_VERSION=x", "CAIRN_FORTRAN=x", "CAIRN_=x", "WRITERS=x",
              "CAIRN_KEEP")));
  REFUSED(load(NULL, "", ENV("CAIRN_WRITER=2")), "CAIRN_WRITER: unknown setting");
  REFUSED(load(NULL, "", ENV("CAIRN_WALL_TIME=2h")), "did you mean \"walltime\"?");
}

TEST(the_end_of_the_job_comes_from_slurm) {
  OK(load(NULL, "", ENV("SLURM_JOB_END_TIME=1798885850")));
  assert_true(got.job_end == 1798885850);
  REFUSED(load(NULL, "", ENV("SLURM_JOB_END_TIME=soon")), "SLURM_JOB_END_TIME=soon");
}

TEST(a_bad_file_is_refused_with_its_line_and_a_remedy) {
  static const char *const cases[][2] = {
      {"\n\n\nwritres: 2\n",
       "cairn.yaml:4: unknown setting \"writres\"; did you mean \"writers\"?"},
      {"keep: 1\nKEEP: 2\n", "cairn.yaml:2: \"keep\" is already set at cairn.yaml:1"},
      {"every:\n- 1 day\n- 6 huors\n",
       "yaml:3: every: unknown unit \"huors\"; did you mean \"hours\""},
      {"log: no\nkeep:\n", "cairn.yaml:2: keep: give one value"},
      {"writers: [1, 2]\n", "cairn.yaml:1: writers: give one value"},
      {"every:\n  hours: 6\n", "cairn.yaml:2: every: a plain value"},
      {"directory: \"a\\0b\"\n", "NUL"},
      {"directory: ~\n", "sets need a directory"},
      {"writers:2\n", "cairn.yaml:1: write each setting as \"key: value\", with a blank"},
      {"log: no\nkeep=2\nwriters: 1\n", "cairn.yaml:2: this is not valid YAML"},
      {"log: no\ndirectory: \"open\nkeep: 1\n", "cairn.yaml:2: this is not valid YAML"},
      {"log: no\nkeep: *nowhere\n", "cairn.yaml:2: this is not valid YAML"},
      {"log: no\n---\nkeep: 1\n", "a second YAML document"},
      {"log: no\n# caf\xe9 noir\n", "cairn.yaml:2: invalid trailing UTF-8"},
      {"at: 2019-02-29\n", "cairn.yaml:1: at: the gregorian calendar has no 2019-02-29"}};
  for (int i = 0; i < LENGTH(cases); i++) REFUSED(yaml(cases[i][0]), cases[i][1]);
  REFUSED(settings_parse(&got, &MAPL_DIALECT, "a.yaml", "\xff\xfek\0e\0", 6, NULL, &why), "UTF-16");
}

TEST(on_error_is_honoured_even_when_loading_fails) {
  static const char *const files[] = {"writres: 1\non_error: return\n", "keep: x\non_error: return",
                                      "on_error: return\nevery: [1 day\nkeep: 2\n",
                                      "on_error: return\nkeep=2\n"};
  for (int i = 0; i < LENGTH(files); i++) assert_true(yaml(files[i]) && got.return_errors);
  assert_true(rc("A: 'open\nCAIRN_ON_ERROR: return\n") && got.return_errors);
  setenv("CAIRN_ON_ERROR", "return", 1);
  REFUSED(settings_load(&got, &MAPL_DIALECT, "no/such.yaml", &why), "no/such.yaml: No such file");
  assert_true(got.return_errors);
  unsetenv("CAIRN_ON_ERROR");
  REFUSED(settings_load(&got, &MAPL_DIALECT, ".", &why), "Is a directory");
  assert_false(got.return_errors);
}

TEST(input_past_a_limit_is_refused) {
  char *texts[] = {repeat("", "# a comment\n", 100000), repeat("every: ", "[", 500000),
                   repeat("every:\n", "- &a x\n", 100000), repeat("every: ", "1 day, ", 1025),
                   repeat("directory: ", "x", SETTING_PATH)};
  static const char *const limits[] = {"1 MiB", "32 levels", "10000 items", "1024 intervals",
                                       "4095 bytes"};
  for (int i = 0; i < LENGTH(texts); i++) {
    REFUSED(yaml(texts[i]), limits[i]);
    free(texts[i]);
  }
  char *anchor = repeat("every:\n- &a ", "x", 600000), *aliases = repeat(anchor, "\n- *a", 5000);
  REFUSED(yaml(aliases), "every: the list is over the limit");
  free(anchor);
  free(aliases);
  REFUSED(settings_load(&got, &MAPL_DIALECT, "/dev/zero", &why), "1 MiB");
}

TEST(the_name_chooses_the_grammar) {
  static const char *const yamls[] = {"a.yaml", "a.rc.YML", "settings", "run.rc/cairn"};
  static const char *const rcs[] = {"GCHP.rc", "AGCM.rc.tmpl", "a.yaml.rc", "run/MODEL.RC"};
  for (int i = 0; i < LENGTH(rcs); i++) {
    OK(load(yamls[i], "keep: 2", NULL));
    assert_int_equal(got.keep, 2);
    OK(load(rcs[i], "keep: 2\nCAIRN_KEEP: 3", NULL));
    assert_int_equal(got.keep, 3);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(defaults_are_as_documented),
      cmocka_unit_test(the_example_file_and_an_empty_one_give_the_defaults),
      cmocka_unit_test(every_key_and_its_default_are_in_the_manual_and_the_example),
      cmocka_unit_test(each_key_reaches_its_member),
      cmocka_unit_test(how_yaml_is_saved_changes_nothing),
      cmocka_unit_test(the_environment_wins_key_by_key),
      cmocka_unit_test(only_near_misses_are_refused_in_the_environment),
      cmocka_unit_test(the_end_of_the_job_comes_from_slurm),
      cmocka_unit_test(a_bad_file_is_refused_with_its_line_and_a_remedy),
      cmocka_unit_test(on_error_is_honoured_even_when_loading_fails),
      cmocka_unit_test(input_past_a_limit_is_refused),
      cmocka_unit_test(the_name_chooses_the_grammar)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
