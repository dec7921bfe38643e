/* A group of named files is published together, even if a job dies between its renames. */
#include "store/group.h"
#include "store/journal.h"
#include "tests/unit/store_support.h"

static int count_journals(const char *directory) {
  journal *all;
  int count;
  OK(journals_load(directory, &all, &count, &why));
  journals_free(all, count);
  return count;
}

static void write_old_and_new(void) {
  OK(directory_make("run", &why));
  write_text("run/a", "old a");
  write_text("run/b", "old b");
  write_text("run/a.new", "the new a");
  write_text("run/b.new", "the new b");
}

/* Leaves what a job does that dies after so many renames. */
static void interrupt_after(int renames) {
  write_old_and_new();
  journal group = {0};
  OK(journal_add(&group, "run/a.new", "run/a", true, &why));
  OK(journal_add(&group, "run/b.new", "run/b", true, &why));
  OK(journal_store(&group, &why));
  journal_free(&group);
  if (renames) assert_int_equal(rename("run/a.new", "run/a"), 0);
}

TEST(a_published_group_leaves_no_journal) {
  write_old_and_new();
  bool begun;
  OK(group_publish((group_file[]){{"run/a.new", "run/a", true, 0}, {"run/b.new", "run/b", true, 1}},
                   2, &begun, &why));
  assert_string_equal(read_text("run/a"), "the new a");
  assert_string_equal(read_text("run/b"), "the new b");
  assert_int_equal(count_journals("run"), 0);
}

TEST(a_group_that_had_not_begun_keeps_its_old_files) {
  interrupt_after(0);
  OK(group_settle("run/b", &why));
  assert_string_equal(read_text("run/a"), "old a");
  assert_string_equal(read_text("run/b"), "old b");
}

TEST(an_interrupted_group_is_finished_even_in_a_moved_directory) {
  interrupt_after(1);
  assert_int_equal(rename("run", "moved"), 0);
  OK(group_settle("moved/a", &why));
  assert_string_equal(read_text("moved/b"), "the new b");
  assert_int_equal(count_journals("moved"), 0);
}

TEST(an_interrupted_group_that_has_lost_a_file_is_refused) {
  interrupt_after(1);
  unlink("run/b.new");
  assert_int_equal(group_settle("run/a", &why), CAIRN_ERR_CONFLICT);
  assert_int_equal(count_journals("run"), 1);
}

TEST(a_torn_journal_has_no_entries_but_still_names_its_first_file) {
  interrupt_after(0);
  journal *all;
  int count;
  OK(journals_load("run", &all, &count, &why));
  assert_int_equal(all->count, 2);
  assert_int_equal(truncate(all->path, 20), 0);
  journals_free(all, count);
  OK(journals_load("run", &all, &count, &why));
  assert_true(!all->count && journal_starts_with(all, "run/a") &&
              !journal_starts_with(all, "run/b"));
  journals_free(all, count);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(a_published_group_leaves_no_journal),
      IN_SCRATCH(a_group_that_had_not_begun_keeps_its_old_files),
      IN_SCRATCH(an_interrupted_group_is_finished_even_in_a_moved_directory),
      IN_SCRATCH(an_interrupted_group_that_has_lost_a_file_is_refused),
      IN_SCRATCH(a_torn_journal_has_no_entries_but_still_names_its_first_file)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
