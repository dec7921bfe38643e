/* MAPL's keys for one state, in small files and in the templates of GEOS and GCHP. */
#include "tests/unit/settings_support.h"

static const cairn_clock START = {0, 2019, 7, 1, 0, 0, 0}, NOW = {9, 2020, 3, 2, 6, 30, 15};
static mapl_state_keys state;

static int find(const char *name) { return mapl_find_state(&got, name, &state, &why); }

/* "restart | mid-run checkpoint | final checkpoint" */
static const char *names(const char *name) {
  static char text[4 * SETTING_PATH];
  char restart[SETTING_PATH], mid_run[SETTING_PATH], final[SETTING_PATH];
  OK(find(name));
  OK(mapl_restart_name(&state, &START, restart, &why));
  OK(mapl_checkpoint_name(&state, &START, &NOW, false, mid_run, &why));
  OK(mapl_checkpoint_name(&state, &START, &NOW, true, final, &why));
  assert_true(state.reads == !!*restart && state.writes_mid_run == !!*mid_run &&
              state.writes_final == !!*final);
  sprintf(text, "%s | %s | %s", restart, mid_run, final);
  return text;
}

TEST(each_kind_of_state_has_its_own_files) {
  OK(rc("A_INTERNAL_RESTART_FILE: +in\nA_INTERNAL_CHECKPOINT_FILE: 'my out' ignored\n"
        "A.IMPORT_CHECKPOINT_FILE: im%y4\nEXPORT_CHECKPOINT_FILE: ex\nEXPORT_RESTART_FILE: ex_rst\n"
        "B_RESTORE_EXPORT_STATE: .true.\nC_INTERNAL_CHECKPOINT_FILE: c\nC_RECORD_FINAL: NO\n"));
  assert_string_equal(names("A_INTERNAL"), "+in | my out.20200302_0630z.nc4 | my out");
  assert_string_equal(names("A_import"), " | im%y4.20200302_0630z.nc4 | im%y4");
  assert_string_equal(names("A_EXPORT"), " |  | ex");
  assert_string_equal(names("B_EXPORT"), "ex_rst |  | ex");
  assert_string_equal(names("C_INTERNAL"), " | c.20200302_0630z.nc4 | ");
  assert_string_equal(names("a_INTERNAL"), " |  | ");
  assert_int_equal(find("A"), CAIRN_ERR_USAGE);
}

TEST(tokens_take_the_start_in_mid_run_and_the_end_at_the_end) {
  OK(rc("INTERNAL_RESTART_FILE: %y2%mc%Mc%MC.%m1.%d1.%h1.%h3%%\n"
        "INTERNAL_CHECKPOINT_FILE: %y4%m2%d2_%h2%n2%S2.%D3"));
  assert_string_equal(names("A_INTERNAL"), "19julJulJUL.7.1.0.000% | "
                                           "20190701_000000.182.20200302_0630z.nc4 | "
                                           "20200302_063015.062");
  char path[SETTING_PATH];
  assert_int_equal(mapl_restart_name(&state, &(cairn_clock){0}, path, &why), CAIRN_ERR_USAGE);
}

TEST(an_ensemble_id_fills_its_token) {
  OK(rc("ENS_ID_WIDTH: 4\nLAND_INTERNAL_RESTART_FILE: land%s_rst\n"));
  assert_string_equal(names("LAND0007_INTERNAL"), "land0007_rst |  | ");
}

#define WRITES "NY: 12\nINTERNAL_CHECKPOINT_FILE: c\n"

TEST(switches_default_to_off_and_follow_the_component) {
  OK(rc(WRITES
        "NUM_WRITERS: 3\nNUM_READERS: 2\nA_SPLIT_CHECKPOINT: YES\nA_SPLIT_RESTART: yes\n"
        "A_MAPL_ENABLE_BOOTSTRAP: YES\nA_overwrite_checkpoint: t\nA_CHECKPOINT_POSITIVE: Up\n"
        "B_WRITE_RESTART_BY_FACE: YES\nB_READ_RESTART_BY_FACE: YES\n"
        "C_SPLIT_CHECKPOINT: YES\nC_NUM_WRITERS: 1\n"));
  OK(find("A_INTERNAL"));
  assert_true(state.write_parts == 3 && state.read_parts == 2);
  assert_true(state.bootstrap && state.overwrite && state.positive_up);
  assert_false(state.read_by_face || state.write_by_face);
  OK(find("B_INTERNAL"));
  assert_true(state.read_by_face && state.write_by_face);
  assert_false(state.write_parts || state.read_parts);
  assert_false(state.bootstrap || state.overwrite || state.positive_up);
  OK(find("C_INTERNAL"));
  assert_int_equal(state.write_parts, 0);
}

TEST(parts_and_faces_are_named_as_mapl_names_them) {
  char *made[] = {mapl_part_name("a.nc4", 10), mapl_face_name("fvcore_internal_rst", 1),
                  mapl_face_name("a_rst_checkpoint.nc4", 6), mapl_face_name("my_rst/a", 2)};
  static const char *const expected[] = {"a.nc4_10", "fvcore_internal_face_1_rst",
                                         "a_rst_face_6_checkpoint.nc4", "my_rst/a_face_2"};
  for (int i = 0; i < LENGTH(made); i++) {
    assert_string_equal(made[i], expected[i]);
    free(made[i]);
  }
}

TEST(what_cairn_cannot_honour_is_refused) {
  static const char *const cases[][2] = {
      {WRITES "INTERNAL_CHECKPOINT_TYPE: nc4", "did you mean \"pnc4\""},
      {WRITES "CHECKPOINT_POSITIVE: top", "CHECKPOINT_POSITIVE: unknown choice"},
      {WRITES "SPLIT_CHECKPOINT: YES\nNUM_WRITERS: 5", "divide NY, but they are 5 and 12"},
      {WRITES "SPLIT_RESTART: YES\nREAD_RESTART_BY_FACE: YES", "choose one"},
      {"INTERNAL_CHECKPOINT_FILE: a%Y", "model.rc:1: INTERNAL_CHECKPOINT_FILE: a%Y: %Y is not"},
      {"INTERNAL_CHECKPOINT_FILE: a%", "is not a token"},
      {"INTERNAL_RESTART_FILE: @EXPID.rst", "placeholder @EXPID "}};
  for (int i = 0; i < LENGTH(cases); i++) {
    OK(rc(cases[i][0]));
    REFUSED(find("A_INTERNAL"), cases[i][1]);
  }
}

TEST(a_binary_type_sets_the_format_the_suffix_and_the_header) {
  OK(rc(WRITES "DEFAULT_CHECKPOINT_TYPE: binary\nA_INTERNAL_CHECKPOINT_TYPE: PNC4\n"
               "B_INTERNAL_CHECKPOINT_TYPE: pbinary\nINTERNAL_HEADER: 1\nC_INTERNAL_HEADER: 0\n"
               "CAIRN_FORMAT: cdf5, D_INTERNAL=netcdf4"));
  static const struct {
    const char *name;
    format_id format;
    bool header;
  } cases[] = {{"A_INTERNAL", FORMAT_CDF5, false},
               {"B_INTERNAL", FORMAT_BINARY, true},
               {"C_INTERNAL", FORMAT_BINARY, false},
               {"D_INTERNAL", FORMAT_NETCDF4, false}};
  for (int i = 0; i < LENGTH(cases); i++) {
    CONTAINS(names(cases[i].name), cases[i].format == FORMAT_BINARY ? "0630z.bin" : "0630z.nc4");
    assert_int_equal(mapl_storage(&got, cases[i].name).format, cases[i].format);
    assert_int_equal(state.header, cases[i].header);
  }
  OK(find("B_IMPORT"));
  assert_true(state.binary && !state.header);
}

static char *sample(const char *name) {
  const char *root = getenv("CAIRN_SAMPLES");
  if (!root || !*root) {
    print_message("CAIRN_SAMPLES is not set\n");
    skip();
  }
  return read_text(root, name);
}

TEST(gchps_template_gives_what_mapl_takes) {
  char *text = sample("rc/GCHP.rc.template");
  OK(rc(text)); /* none of its placeholders is Cairn's concern */
  text = replace(text, "${RUNDIR_", "1 # ");
  check_saved_forms("GCHP.rc", text);
  assert_string_equal(names("GCHPchem_INTERNAL"),
                      "gchp_restart.nc4 | Restarts/gcchem_internal_checkpoint.20200302_0630z.nc4 | "
                      "Restarts/gcchem_internal_checkpoint");
  assert_true(state.bootstrap && !state.overwrite && got.allow_narrowing);
  assert_string_equal(marks(), "86400 s from 2000-01-01 00:00:00; ");
  assert_string_equal(resolve(6, 3), "mmmmmm");
  assert_true(got.inline_writers.count == 1 && got.inline_writers.unit == SHARE_RANKS);
  free(text);
}

TEST(geoss_template_names_each_placeholder_then_gives_what_mapl_takes) {
  static const char *const fills[][2] = {{"@NX", "2"},
                                         {"@NY", "6"},
                                         {"@NUM_OSERVER_NODES", "1"},
                                         {"@RESTART_BY_OSERVER", "YES"},
                                         {"@NUM_READERS", "1"},
                                         {">>>REFDATE<<<", "20190701"},
                                         {">>>FCSDATE<<<", "20190702"},
                                         {">>>REFTIME<<<", "030000"},
                                         {">>>FCSTIME<<<", "000000"},
                                         {"@MODELATM", ""},
                                         {"@BOOT", "YES"},
                                         {"@CHECKPOINT_TYPE", "default"},
                                         {">>>RECFINL<<<", "YES"}};
  char *text = sample("rc/AGCM.rc.tmpl");
  for (int i = 0; i < LENGTH(fills); i++) {
    REFUSED(rc(text) ? why.code : find("DYN_INTERNAL"), fills[i][0]);
    text = replace(text, fills[i][0], fills[i][1]);
  }
  check_saved_forms("AGCM.rc", text);
  assert_string_equal(names("DYN_INTERNAL"),
                      "fvcore_internal_rst | fvcore_internal_checkpoint.20200302_0630z.nc4 | "
                      "fvcore_internal_checkpoint");
  assert_true(state.bootstrap && !state.read_by_face && !state.write_by_face);
  assert_string_equal(names("GWD_INTERNAL"), "gwd_internal_rst |  | ");
  CONTAINS(names("CA.oc_INTERNAL"), "caoc_internal_rst | caoc_internal_checkpoint.");
  CONTAINS(names("SURFACE_IMPORT"), "surf_import_rst | surf_import_checkpoint.");
  assert_string_equal(names("STRATCHEM_INTERNAL"), " |  | ");
  assert_string_equal(marks(), "0 s from 2019-07-01 03:00:00; 0 s from 2019-07-02 00:00:00; ");
  assert_string_equal(resolve(24, 8), "mmmmmmmmmmmmwwwwssssssss");
  free(text);
}

TEST(files_without_checkpoint_keys_leave_the_defaults) {
  static const char *const files[][3] = {
      {"rc/CAP.rc.template", "BEG_DATE", "19600101"},
      {"rc/CAP.rc.tmpl", "FCST_SEGMENT", "00000000"},
      {"rc/ESMF_Resource_File_Sample.rc", "Token_Example_1", "This is a token example"}};
  for (int i = 0; i < LENGTH(files); i++) {
    char *text = sample(files[i][0]), token[RC_TOKEN];
    rc_entry entry;
    check_saved_forms(files[i][0], text);
    assert_true(loaded.keys == MAPL_NO_KEYS && got.overwrite && !got.schedule.count);
    OK(rc_find(&got.rc, NULL, files[i][1], &entry, &why));
    assert_true(entry.line && rc_token(&entry, token));
    assert_string_equal(token, files[i][2]);
    free(text);
  }
}

TEST(mapl3s_example_gives_what_mapl_takes) {
  char *text = sample("rc/cap.yaml");
  bool due;
  check_saved_forms("cap.yaml", text);
  OK(mapl_start_segment(&got, &(cairn_clock){0, 1891, 3, 1, 0, 0, 0}, &due, &why));
  assert_true(due);
  assert_string_equal(marks(), "21600 s from 1891-03-01 00:00:00; 0 s from 1891-03-01 00:00:00; "
                               "0 s from 1891-03-01 06:00:00; ");
  assert_string_equal(resolve(15, 1), "msssssssssssssw");
  assert_string_equal(names("GCM_INTERNAL"), "checkpoints/2019-07-01T00:00:00/GCM_internal.nc | "
                                             "checkpoints/2020-03-02T06:30:15/GCM_internal.nc | "
                                             "checkpoints/2020-03-02T06:30:15/GCM_internal.nc");
  free(text);
}

TEST(a_percent_sign_in_mapl3s_path_stays_text) {
  OK(yaml("cap: {checkpointing: {path: a%y4}}"));
  assert_string_equal(names("B%_IMPORT"), "a%y4/2019-07-01T00:00:00/B%_import.nc |  | ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_kind_of_state_has_its_own_files),
      cmocka_unit_test(tokens_take_the_start_in_mid_run_and_the_end_at_the_end),
      cmocka_unit_test(an_ensemble_id_fills_its_token),
      cmocka_unit_test(switches_default_to_off_and_follow_the_component),
      cmocka_unit_test(parts_and_faces_are_named_as_mapl_names_them),
      cmocka_unit_test(a_binary_type_sets_the_format_the_suffix_and_the_header),
      cmocka_unit_test(what_cairn_cannot_honour_is_refused),
      cmocka_unit_test(gchps_template_gives_what_mapl_takes),
      cmocka_unit_test(geoss_template_names_each_placeholder_then_gives_what_mapl_takes),
      cmocka_unit_test(files_without_checkpoint_keys_leave_the_defaults),
      cmocka_unit_test(mapl3s_example_gives_what_mapl_takes),
      cmocka_unit_test(a_percent_sign_in_mapl3s_path_stays_text)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
