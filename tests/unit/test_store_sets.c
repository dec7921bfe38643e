/* Manifests, the names of sets, and which sets hold a last good copy. */
#include "store/sets/last_good.h"
#include "store/sets/set_list.h"
#include "tests/unit/store_support.h"

static listed_file *add_file(manifest *listing, const char *state) {
  listed_file *file = APPEND(listing->files, listing->file_count);
  *file = (listed_file){.state = text_copy(state),
                        .name = text_format("%s.nc", state),
                        .size = 900,
                        .data_start = 100,
                        .data_end = 800,
                        .metadata_crc = 0xabcdef01};
  return file;
}

static void store_manifest(void) {
  manifest listing = {.run = {"0123456789abcdef"},
                      .name = "the name",
                      .clock = {7, 2020, 2, 29, 1, 2, 3},
                      .permanent = true};
  listed_file *file = add_file(&listing, "air");
  listed_file_add_field(file, "T", 0x11223344)->health =
      (field_health){.nonfinite = 5, .nonfinite_since = 2};
  OK(schema_add_shaped(&file->layout, "T", CAIRN_F64, 2, (const char *[]){"lat", "lon"},
                       (int64_t[]){3, 4}, &why));
  OK(manifest_store(&listing, MANIFEST_NAME, &why));
  manifest_free(&listing);
}

TEST(a_manifest_loads_as_it_was_stored) {
  manifest listing;
  store_manifest();
  OK(manifest_load(&listing, ".", &why));
  assert_string_equal(listing.run.text, "0123456789abcdef");
  assert_true(listing.permanent && !listing.edited && listing.clock.step == 7 &&
              listing.clock.day == 29);
  assert_null(manifest_find(&listing, "sea"));
  const listed_file *file = manifest_find(&listing, "air");
  assert_true(file->size == 900 && file->data_end == 800 && file->metadata_crc == 0xabcdef01);
  assert_int_equal(file->fields->crc, 0x11223344);
  assert_true(file->fields->health.nonfinite == 5 && file->fields->health.nonfinite_since == 2);
  assert_int_equal(schema_bytes(&file->layout), 3 * 4 * 8);
  manifest_free(&listing);
}

TEST(a_manifest_that_is_missing_cut_or_changed_is_damaged) {
  manifest listing;
  assert_int_equal(manifest_load(&listing, ".", &why), CAIRN_ERR_DAMAGED);
  store_manifest();
  char *text = read_text(MANIFEST_NAME);
  *strstr(text, "900") = '8';
  write_text(MANIFEST_NAME, text);
  assert_int_equal(manifest_load(&listing, ".", &why), CAIRN_ERR_DAMAGED);
  assert_non_null(strstr(why.message, "its own checksum"));
  assert_int_equal(truncate(MANIFEST_NAME, 50), 0);
  assert_int_equal(manifest_load(&listing, ".", &why), CAIRN_ERR_DAMAGED);
  assert_int_equal(listing.file_count, 0);
}

TEST(sets_are_listed_newest_first_and_only_under_their_exact_names) {
  char *old = set_name(9, &(cairn_clock){.step = 90}),
       *dated = set_name(10, &(cairn_clock){100, 2020, 2, 29, 1, 2, 3});
  char *copy = text_format("%s.backup", dated);
  const char *all[] = {old, dated, copy, "notes"};
  for (int n = 0; n < LENGTH(all); n++) OK(directory_make(all[n], &why));
  set_list sets;
  OK(sets_list(&sets, ".", &why));
  assert_true(sets.count == 2 && sets.other_count == 2 && sets.highest == 10);
  assert_string_equal(basename(sets.entries[0].path), dated);
  assert_true(sets.entries[0].clock.day == 29 && sets.entries[0].clock.second == 3);
  assert_true(sets.entries[1].sequence == 9 && sets.entries[1].clock.step == 90);
  assert_int_equal(set_name_number("notes"), -1);
  sets_free(&sets);
  free(old);
  free(dated);
  free(copy);
}

/* Each text is a set, newest first. A letter is a field of the state "air", in capitals if it has
 * NaNs. A text of "" lacks the state. */
static void check_held(const char *const texts[3], int held, const char *reason) {
  manifest listings[3] = {0};
  run_member sets[3];
  for (int n = 0; n < 3; n++) {
    listed_file *file = add_file(&listings[n], *texts[n] ? "air" : "sea");
    for (const char *c = texts[n]; *c; c++)
      listed_file_add_field(file, (char[]){(char)(*c | 32), 0}, 0)->health.nonfinite_since =
          *c < 'a';
    sets[n] = (run_member){&listings[n], true, NULL};
  }
  last_good_find(sets, 3);
  for (int n = 0; n < 3; n++) {
    assert_string_equal(sets[n].reason ? sets[n].reason : "", n == held ? reason : "");
    free(sets[n].reason);
    manifest_free(&listings[n]);
  }
}

TEST(no_set_is_held_back_while_the_newest_is_good) {
  check_held((const char *[]){"tq", "tq", "tQ"}, -1, "");
}

TEST(the_last_set_before_a_field_went_to_nan_is_held_back) {
  check_held((const char *[]){"Tq", "Tq", "tq"}, 2,
             "later sets have NaNs or infinities in the field \"t\" of the state \"air\"");
}

TEST(the_last_set_with_a_dropped_field_or_state_is_held_back) {
  check_held((const char *[]){"t", "tq", "tq"}, 1,
             "later sets lack the field \"q\" of the state \"air\"");
  check_held((const char *[]){"", "t", "t"}, 1, "later sets lack the state \"air\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(a_manifest_loads_as_it_was_stored),
      IN_SCRATCH(a_manifest_that_is_missing_cut_or_changed_is_damaged),
      IN_SCRATCH(sets_are_listed_newest_first_and_only_under_their_exact_names),
      cmocka_unit_test(no_set_is_held_back_while_the_newest_is_good),
      cmocka_unit_test(the_last_set_before_a_field_went_to_nan_is_held_back),
      cmocka_unit_test(the_last_set_with_a_dropped_field_or_state_is_held_back)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
