/* Every format writes a file from a datafile, and gives the same datafile back. */
#include "store/files/work_queue.h"
#include "store/files/writer.h"
#include "store/source.h"
#include "tests/unit/store_support.h"

#include <stdatomic.h>

/* The field takes two boxes, and the second is clipped. */
enum { LEVELS = 3, ROWS = 400, COLUMNS = 600 };

static schema make_state(format_id kind, int compression) {
  schema state = {.name = text_copy("air"), .storage = {kind, compression}};
  OK(schema_add_shaped(&state, "T", CAIRN_F64, 3, (const char *[]){"lev", "lat", "lon"},
                       (int64_t[]){LEVELS, ROWS, COLUMNS}, &why));
  OK(schema_add_shaped(&state, "step", CAIRN_F64, 0, (const char *[]){""}, (int64_t[]){0}, &why));
  return state;
}

/* Each value is its own place in the variable, counting from 1. Boxes are whole layers. */
static double first_value(const box *part) { return 1 + (double)(part->start[0] * ROWS * COLUMNS); }

static int fill(const void *context, int variable, const box *part, const int64_t *room,
                workspace *space, pages *buffer, const char **values, uint32_t *crc,
                failure *error) {
  (void)space;
  const datafile *header = context;
  int64_t count = shape_volume(part->rank, room);
  TRY(pages_map(buffer, count * (int64_t)sizeof(double), error));
  for (int64_t n = 0; n < count; n++)
    ((double *)(void *)buffer->bytes)[n] = first_value(part) + (double)n;
  *values = buffer->bytes;
  *crc ^= checksum_share(header->variables[variable].shape, part, room, sizeof(double), *values);
  return CAIRN_OK;
}

static void no_progress(int64_t bytes) { (void)bytes; }

static int write_file(const datafile *header, listed_file *listed) {
  unlink("file");
  return datafile_write(header, &(value_supplier){fill, header, no_progress}, "file", listed, &why);
}

static void check_values(const datafile *file, const char *name) {
  int v = datafile_find(file, name);
  assert_true(v >= 0);
  const datafile_variable *read = &file->variables[v];
  workspace space = {0};
  uint32_t crc = 0;
  for (int64_t n = 0; n < datafile_box_count(read); n++) {
    box part = datafile_box(read, n);
    const char *values;
    double last;
    int64_t count = shape_volume(part.rank, part.count);
    OK(datafile_read(file, v, &part, &space, &values, &crc, &why));
    memcpy(&last, values + (count - 1) * sizeof last, sizeof last);
    assert_true(last == first_value(&part) + (double)(count - 1));
  }
  assert_true(read->has_crc && !variable_differs(read, crc));
  workspace_free(&space);
}

static void check_round_trip(format_id kind, int compression, bool of_state) {
  schema state = make_state(kind, compression);
  attributes wanted = {0};
  OK(attributes_set(&wanted, &state, 0, "units", CAIRN_TEXT, 1, "K", &why));
  OK(attributes_set(&wanted, &state, OF_FILE, "range", CAIRN_I32, 2, (int32_t[]){4, 5}, &why));
  datafile header, file;
  datafile_from_state(&header, &state, format_of(&state), NULL, &wanted);
  header.of_state = of_state;
  manifest listing = {0};
  listed_file *listed = APPEND(listing.files, listing.file_count);
  OK(write_file(&header, listed));

  bool bare = format_takes_layout(header.format);
  assert_int_equal(path_takes_layout("file"), bare);
  OK(datafile_open(&file, "file", (datafile_options){.listed = bare ? listed : NULL}, &why));
  assert_ptr_equal(file.format, header.format);
  assert_true(file.variable_count == 2 && datafile_length(&file, "lat") == ROWS);
  check_values(&file, "T");
  check_values(&file, "step");
  assert_int_equal(file.variables->compression, compression);
  if (!bare) {
    assert_string_equal(attribute_text(&file.variables->attributes, "units"), "K");
    assert_memory_equal(attribute_find(&file.groups->attributes, "range")->values,
                        ((int32_t[]){4, 5}), 8);
  }
  datafile_close(&file);
  datafile_free(&header);
  manifest_free(&listing);
  attributes_free(&wanted);
  schema_free(&state);
}

TEST(every_format_gives_back_the_header_and_the_values) {
  for (format_id kind = 0; FORMATS[kind]; kind++) {
    check_round_trip(kind, COMPRESSION_NONE, true);
    check_round_trip(kind, COMPRESSION_NONE, false);
    if (FORMATS[kind]->data->compresses) check_round_trip(kind, COMPRESSION_FAST, true);
  }
}

TEST(a_group_is_kept_or_else_refused_by_name) {
  for (format_id kind = 0; FORMATS[kind]; kind++) {
    datafile header = {.path = "input", .format = FORMATS[kind]}, file;
    datafile_add_root(&header);
    *APPEND(header.groups, header.group_count) = (datafile_group){.path = "inner"};
    int x = datafile_add_dim(&header, "x", 1, 5, true);
    datafile_add_variable(&header, &(datafile_variable){.name = "inner/v",
                                                        .group = 1,
                                                        .type = plain_type(CAIRN_F64),
                                                        .dim_count = 1,
                                                        .dims = &x});
    if (header.format->has_netcdf_groups) {
      OK(write_file(&header, NULL));
      OK(datafile_open(&file, "file", (datafile_options){0}, &why));
      check_values(&file, "inner/v");
      assert_true(file.dims->unlimited && file.dims->group == 1);
      datafile_close(&file);
    } else {
      assert_int_equal(write_file(&header, NULL), CAIRN_ERR_SETTING);
      assert_non_null(strstr(why.message, "the group \"inner\""));
    }
    datafile_free(&header);
  }
}

TEST(a_file_that_is_cut_short_is_damaged_in_every_format) {
  for (format_id kind = 0; FORMATS[kind]; kind++) {
    schema state = make_state(kind, COMPRESSION_NONE);
    datafile header;
    source mapped;
    datafile_from_state(&header, &state, format_of(&state), NULL, NULL);
    OK(write_file(&header, NULL));
    assert_int_equal(truncate("file", schema_bytes(&state) - 100), 0);
    assert_int_equal(source_map(&mapped, "file", &state, &state, false, &why), CAIRN_ERR_DAMAGED);
    source_free(&mapped);
    datafile_free(&header);
    schema_free(&state);
  }
}

TEST(a_format_refuses_a_state_that_it_cannot_hold) {
  schema state = make_state(FORMAT_CDF2, COMPRESSION_FAST);
  assert_int_equal(format_check(&cdf2_format, &state, &why), CAIRN_ERR_SETTING);
  assert_non_null(strstr(why.message, "has no compression"));
  state.storage.compression = COMPRESSION_NONE;
  state.fields[1].type = CAIRN_U64;
  assert_int_equal(format_check(&cdf2_format, &state, &why), CAIRN_ERR_SETTING);
  assert_non_null(strstr(why.message, "the uint64 field \"step\""));
  OK(format_check(&cdf5_format, &state, &why));
  schema_free(&state);
}

TEST(a_states_attributes_are_listed_in_the_order_they_were_set) {
  static const int owners[] = {1, OF_FILE, 0, 1, OF_FILE};
  schema state = make_state(FORMAT_HDF5, COMPRESSION_NONE);
  attributes wanted = {0};
  for (int n = 0; n < LENGTH(owners); n++)
    OK(attributes_set(&wanted, &state, owners[n], (char[]){(char)('z' - n), 0}, CAIRN_I32, 1, &n,
                      &why));
  datafile header;
  datafile_from_state(&header, &state, format_of(&state), NULL, &wanted);
  int count;
  owned_attribute *all = datafile_attributes(&header, &count);
  assert_int_equal(count, LENGTH(owners));
  for (int n = 0; n < count; n++)
    assert_true(all[n].variable == owners[n] && *(int *)all[n].item->values == n);
  free(all);
  datafile_free(&header);
  attributes_free(&wanted);
  schema_free(&state);
}

enum { BOXES = 2 * LEVELS * ROWS };

typedef struct {
  atomic_int runs[BOXES];
  int64_t fails_at;
} box_log;

static int log_box(const box_task *work, failure *error) {
  box_log *log = work->shared;
  log->runs[work->sequence]++;
  return work->sequence == log->fails_at ? FAIL(error, CAIRN_ERR_IO, "this box") : CAIRN_OK;
}

/* Queues a variable twice, in boxes of one row. */
static int run_queue(box_log *log, int threads) {
  schema state = make_state(FORMAT_NETCDF4, COMPRESSION_NONE);
  datafile header;
  datafile_from_state(&header, &state, format_of(&state), NULL, NULL);
  header.variables->box_shape[0] = header.variables->box_shape[1] = 1;
  queued_variable items[] = {{&header, 0, NULL}, {&header, 0, NULL}};
  int code =
      work_queue_run(&(work_queue){items, LENGTH(items), log_box, log, threads,
                                   7 * datafile_box_bytes(header.variables), no_progress, NULL},
                     &why);
  datafile_free(&header);
  schema_free(&state);
  return code;
}

TEST(the_work_queue_runs_each_box_once) {
  box_log log = {.fails_at = -1};
  OK(run_queue(&log, 4));
  for (int n = 0; n < BOXES; n++) assert_int_equal(log.runs[n], 1);
}

TEST(the_work_queue_ends_at_the_first_error) {
  box_log log = {.fails_at = 10};
  assert_int_equal(run_queue(&log, 1), CAIRN_ERR_IO);
  assert_string_equal(why.message, "this box");
  for (int n = 0; n < BOXES; n++) assert_int_equal(log.runs[n], n <= 10);
}

int main(void) {
  datafile_prepare_process();
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(every_format_gives_back_the_header_and_the_values),
      IN_SCRATCH(a_group_is_kept_or_else_refused_by_name),
      IN_SCRATCH(a_file_that_is_cut_short_is_damaged_in_every_format),
      cmocka_unit_test(a_format_refuses_a_state_that_it_cannot_hold),
      cmocka_unit_test(a_states_attributes_are_listed_in_the_order_they_were_set),
      cmocka_unit_test(the_work_queue_runs_each_box_once),
      cmocka_unit_test(the_work_queue_ends_at_the_first_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
