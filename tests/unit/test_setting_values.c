/* Values as users type them. */
#include "tests/unit/settings_support.h"

#include <signal.h>

static int set(const char *key, const char *value) {
  char *entry = text_format("CAIRN_%s=%s", key, value);
  int code = load(NULL, "", ENV(entry));
  free(entry);
  return code;
}

typedef struct {
  const char *text;
  double value;
} example;

TEST(sizes_take_binary_and_decimal_units) {
  static const example cases[] = {
      {"256MiB", 256 * MIB}, {"256 mib", 256 * MIB}, {"256M", 256 * MIB},
      {"1 GB", 1e9},         {"1.5g", 1536 * MIB},   {"4096", 4096},
      {"64 KiB", 65536},     {"1e6 bytes", 1e6},     {"None", 0}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(set("SNAPSHOT_MEMORY", cases[i].text));
    assert_int_equal(got.snapshot_memory, cases[i].value);
  }
}

TEST(real_time_takes_words_clocks_slurm_and_iso) {
  static const example cases[] = {
      {"90s", 90},       {"6h", 21600},          {"2 Days", 172800}, {"12:00:00", 43200},
      {"1:02:03", 3723}, {"2-12:30:15", 217815}, {"1-12", 129600},   {"1-12:30", 131400},
      {"PT6H", 21600},   {"p1dt1m", 86460},      {"30m", 1800},      {"1h30m", 5400},
      {"2.5", 2.5},      {"1.5 hours", 5400},    {".25 s", 0.25},    {"1 day 6 hrs", 108000},
      {"none", 0},       {"120:00:00", 432000}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(set("WALLTIME", cases[i].text));
    if (got.walltime != cases[i].value) fail_msg("%s gave %g", cases[i].text, got.walltime);
  }
}

TEST(intervals_take_steps_model_time_and_wall_time) {
  static const char *const cases[][2] = {{"1 step", "1 steps; "},
                                         {"1e3 Steps", "1000 steps; "},
                                         {"6 hours", "21600 s; "},
                                         {"0.1 days", "8640 s; "},
                                         {"1h30m", "5400 s; "},
                                         {"06:00:00", "21600 s; "},
                                         {"monthly", "1 months; "},
                                         {"1.5 years", "18 months; "},
                                         {"P1M", "1 months; "},
                                         {"PT1M", "60 s; "},
                                         {"P6H", "21600 s; "},
                                         {"30m wall", "1800 wall; "},
                                         {"1 hour wall-clock", "3600 wall; "},
                                         {"00:30:00 walltime", "1800 wall; "},
                                         {"[1 week, 2 steps]", "604800 s; 2 steps; "},
                                         {"never", ""}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(set("EVERY", cases[i][0]));
    assert_string_equal(marks(), cases[i][1]);
  }
}

TEST(dates_take_the_usual_spellings) {
  static const char *const spellings[] = {
      "2019-07-01T06:00:00", "2019-07-01 06:00:00", "2019-7-1 6:00",  "20190701 060000",
      "20190701T060000Z",    "20190701_0600z",      "2019/07/01 06",  "2019-07-01t06:00:00.000",
      "2019-07-01_06:00:00", "2019070106",          "20190701060000", "2019-07-01 06:00 UTC"};
  for (int i = 0; i < LENGTH(spellings); i++) {
    OK(set("AT", spellings[i]));
    assert_string_equal(marks(), "0 s from 2019-07-01 06:00:00; ");
  }
  OK(set("AT", "0001-01-01,20190701"));
  assert_string_equal(marks(), "0 s from 0001-01-01 00:00:00; 0 s from 2019-07-01 00:00:00; ");
}

TEST(writers_count_ranks_or_nodes) {
  static const struct {
    const char *text;
    rank_share share;
  } cases[] = {{"4", {4, SHARE_RANKS}},
               {"4 ranks", {4, SHARE_RANKS}},
               {"1 Per Node", {1, SHARE_PER_NODE}},
               {"2/node", {2, SHARE_PER_NODE}},
               {"1 node", {1, SHARE_NODES}},
               {"0 nodes", {0, SHARE_RANKS}}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(set("WRITERS", cases[i].text));
    assert_memory_equal(&got.writers, &cases[i].share, sizeof(rank_share));
  }
}

TEST(signals_go_by_name_or_number) {
  OK(set("SIGNALS", "usr2 SigTerm, 2"));
  assert_int_equal(got.signals, 1 << SIGUSR2 | 1 << SIGTERM | 1 << SIGINT);
  OK(yaml("signals: []"));
  assert_int_equal(got.signals, 0);
}

TEST(bad_and_ambiguous_values_are_refused_with_the_cause) {
  static const char *const cases[][3] = {
      {"EVERY", "1m", "minutes or months"},
      {"EVERY", "10", "needs a unit"},
      {"EVERY", "1,000 steps", "each comma starts a new item"},
      {"EVERY", "0 hours", "no interval"},
      {"EVERY", "-1 hours", "not a length of time"},
      {"EVERY", "1.5 steps", "not a whole number"},
      {"EVERY", "1 month 2 days", "mixes units"},
      {"EVERY", "1 month wall", "mixes units"},
      {"EVERY", "6 hours sharp", "not a length of time"},
      {"EVERY", "1e30 days", "over the limit"},
      {"KEEP_EVERY", "1 hour wall", "model's clock"},
      {"WALLTIME", "12:00", "hours:minutes or minutes:seconds"},
      {"WALLTIME", "1 month", "no fixed length"},
      {"TIMEOUT", "nan", "not a length of time"},
      {"AT", "01/07/2019", "year first"},
      {"AT", "2019-07-01T06:00:00+02:00", "no time zone"},
      {"AT", "2019-00-01", "not a date"},
      {"AT", "20190701 20190801", "not a date"},
      {"WRITER_MEMORY", "256", "256 bytes; give at least 32 MiB"},
      {"WRITER_MEMORY", "1,5 GB", "not a size"},
      {"WRITER_MEMORY", "1 GiBs", "did you mean \"GiB\""},
      {"WRITER_MEMORY", "1e30", "over the limit"},
      {"SNAPSHOT_MEMORY", "0", "no cap or no copy"},
      {"WRITERS", "-1", "not a number of ranks"},
      {"WRITERS", "99999999999", "not a number of ranks"},
      {"WRITERS", "1 per nod", "did you mean \"per node\""},
      {"INLINE_WRITERS", "0", "at least 1"},
      {"KEEP", "0", "or \"all\""},
      {"SIGNALS", "SIGKILL", "no program can catch"},
      {"SIGNALS", "9", "no program can catch"},
      {"SIGNALS", "SEGV", "cannot ask for a checkpoint"},
      {"SIGNALS", "SIGUSER1", "did you mean \"USR1\""},
      {"CALENDAR", "nolep", "did you mean \"noleap\""},
      {"ON_ERROR", "retrun", "did you mean \"return\""},
      {"LOG", "maybe", "neither true nor false"},
      {"DIRECTORY", "~/run", "only a shell expands"},
      {"DIRECTORY", "\u201crun\u201d", "typographic quotes"}};
  for (int i = 0; i < LENGTH(cases); i++) REFUSED(set(cases[i][0], cases[i][1]), cases[i][2]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sizes_take_binary_and_decimal_units),
      cmocka_unit_test(real_time_takes_words_clocks_slurm_and_iso),
      cmocka_unit_test(intervals_take_steps_model_time_and_wall_time),
      cmocka_unit_test(dates_take_the_usual_spellings),
      cmocka_unit_test(writers_count_ranks_or_nodes),
      cmocka_unit_test(signals_go_by_name_or_number),
      cmocka_unit_test(bad_and_ambiguous_values_are_refused_with_the_cause)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
