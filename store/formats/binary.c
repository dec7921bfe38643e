#include "store/formats/binary.h"

#include "common/calendar.h"
#include "common/values.h"
#include "store/formats/runs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
  DATE_BYTES = DATE_ITEMS * sizeof(int32_t),
  GRID_BYTES = GRID_ITEMS * sizeof(int32_t),
  HEADER_BYTES = DATE_BYTES + GRID_BYTES + 4 * MARKER_BYTES
};

static bool dim_is(const schema *state, const field *values, int d, const char *name) {
  return d >= 0 && !strcmp(state->dims[values->dims[d]].name, name);
}

static bool is_left_out(const schema *state, const field *values) {
  return !field_bytes(values) || ((values->marks & CAIRN_WRITE_ONLY) && values->rank == 1 &&
                                  dim_is(state, values, 0, values->name));
}

/* A record is a horizontal slice, which in tile space is one dimension, or all subtiles together.
 */
static records records_of(const schema *state, const field *values) {
  int last = values->rank - 1, rank = MIN(values->rank, 2);
  if (dim_is(state, values, last, "tile") && !dim_is(state, values, last - 1, "subtile")) rank = 1;
  return (records){
      shape_volume(rank, values->shape + values->rank - rank) * type_size(values->type), rank, 0};
}

static int64_t span_of(const records *each) { return each->bytes + 2L * MARKER_BYTES; }

static int64_t record_count(const field *values, const records *each) {
  return field_bytes(values) / each->bytes;
}

/* Returns where the last record ends. */
static int64_t place_fields(const schema *state, int64_t at, int64_t number, placement *places) {
  for (int f = 0; f < state->field_count; f++) {
    const field *values = &state->fields[f];
    placement *place = &places[f];
    *place = (placement){.begin = -1};
    if (is_left_out(state, values)) continue;
    *place = (placement){.begin = at + MARKER_BYTES, .records = records_of(state, values)};
    place->records.first = number;
    int outer = values->rank - place->records.rank;
    shape_strides(outer, values->shape, span_of(&place->records), place->strides);
    shape_strides(place->records.rank, values->shape + outer, type_size(values->type),
                  place->strides + outer);
    if (outer == 2 &&
        place->records.rank == 1) { /* MAPL loops over these two the other way round */
      place->strides[0] = span_of(&place->records);
      place->strides[1] = values->shape[0] * place->strides[0];
    }
    number += record_count(values, &place->records);
    at += record_count(values, &place->records) * span_of(&place->records);
  }
  return at;
}

/* ---- Writing ---- */

static int check(const datafile *header, failure *why) {
  const schema *state = header->layout;
  bool any = false;
  for (const field *values = state->fields; values < state->fields + state->field_count; values++) {
    if (is_left_out(state, values)) continue;
    any = true;
    if (records_of(state, values).bytes > INT32_MAX - 8)
      return FAIL(
          why, CAIRN_ERR_SETTING,
          "is too small for the field \"%s\", whose records pass 2 GiB; use cdf5 or netcdf4",
          values->name);
  }
  return any ? CAIRN_OK
             : FAIL(why, CAIRN_ERR_SETTING, "cannot hold a state with no values; use netcdf4");
}

static void put_record(blob *out, const int32_t *items, int32_t bytes) {
  PUT(out, bytes);
  blob_put(out, items, bytes);
  PUT(out, bytes);
}

void binary_make_template(const schema *layout, const binary_style *style, header_template *out) {
  if (style->has_header) {
    put_record(&out->header, style->header, DATE_BYTES);
    put_record(&out->header, style->header + DATE_ITEMS, GRID_BYTES);
    if (style->big_endian)
      values_swap_bytes(out->header.bytes, out->header.bytes, HEADER_BYTES / 4, 4);
  }
  out->data_start = (int64_t)out->header.size;
  out->placements = NEW(placement, layout->field_count);
  out->data_end = place_fields(layout, out->data_start, 1, out->placements);
}

/* A variable may have other dimensions of length 1 than the layout gives it. */
static placement place_as(const datafile_variable *values, const field *listed,
                          const placement *place) {
  if (values->rank == listed->rank &&
      !memcmp(values->shape, listed->shape, values->rank * sizeof(int64_t)))
    return *place;
  placement out = {.begin = place->begin, .records = {.bytes = place->records.bytes}};
  for (int d = 0, l = 0; d < values->rank; d++) {
    while (l < listed->rank && listed->shape[l] == 1) l++;
    if (values->shape[d] != 1) out.strides[d] = place->strides[l++];
  }
  for (int64_t bytes = values->type.size; bytes < out.records.bytes;)
    bytes *= values->shape[values->rank - ++out.records.rank];
  return out;
}

static int make_template(header_template *out, const datafile *header, failure *why) {
  (void)why;
  const schema *layout = header->layout;
  binary_make_template(layout, &header->style, out);
  placement *listed = out->placements;
  out->placements = NEW(placement, header->variable_count);
  for (int v = 0; v < header->variable_count; v++) {
    int f = names_find(&layout->field_names, header->variables[v].name);
    out->placements[v] = place_as(&header->variables[v], &layout->fields[f], &listed[f]);
  }
  free(listed);
  return CAIRN_OK;
}

/* The header has no checksums to wait for. */
static int complete(const header_template *from, const contents *written, metadata *out,
                    failure *why) {
  (void)written, (void)why;
  blob_put_rest(&out->head, &from->header);
  return CAIRN_OK;
}

const format binary_format = {.name = "binary",
                              .suffix = ".bin",
                              .reader = &binary_reader,
                              .data = &contiguous_data,
                              .wide_bands = true,
                              .write = runs_write_batch,
                              .check = check,
                              .make_template = make_template,
                              .complete = complete};

/* ---- Reading ---- */

typedef struct {
  const disk_file *file;
  const schema *layout;
  bool big_endian, has_header;
  placement *places;
} binary_input;

static int64_t marker_value(const char *marker, bool big_endian) {
  uint32_t value;
  memcpy(&value, marker, sizeof value);
  return big_endian ? __builtin_bswap32(value) : value;
}

int record_check(const char *marker, bool big_endian, int64_t length, int64_t number,
                 failure *why) {
  if (marker_value(marker, big_endian) == length) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "record %" PRId64 " has a length of %" PRId64 " bytes, where %" PRId64
              " are expected; check the grid, the precision and the order of the fields",
              number, marker_value(marker, big_endian), length);
}

/* The length of the whole record that starts here, or 0. */
static int64_t record_at(const disk_file *file, int64_t at, bool big_endian, failure *seen) {
  char before[MARKER_BYTES], after[MARKER_BYTES];
  if (disk_read(file, before, MARKER_BYTES, at, seen)) return 0;
  int64_t length = marker_value(before, big_endian);
  bool whole = !disk_read(file, after, MARKER_BYTES, at + MARKER_BYTES + length, seen) &&
               !memcmp(before, after, MARKER_BYTES);
  return whole ? length : 0;
}

static bool recognizes(const disk_file *file, failure *seen) {
  return record_at(file, 0, false, seen) ||
         (!is_system_fault(seen->code) && record_at(file, 0, true, seen));
}

/* A refusal of the system is left in `fault`, since it would pass for a record that is not there.
 */
static bool has_record(const disk_file *file, int64_t at, bool big_endian, int64_t length,
                       failure *fault) {
  failure seen = {0};
  int64_t found = record_at(file, at, big_endian, &seen);
  if (is_system_fault(seen.code)) failure_keep_first(fault, &seen);
  return length ? found == length : found != 0;
}

static bool is_big_endian(const disk_file *file, failure *fault) {
  return !has_record(file, 0, false, 0, fault);
}

static bool file_has_header(const disk_file *file, bool big_endian, failure *fault) {
  return has_record(file, 0, big_endian, DATE_BYTES, fault) &&
         has_record(file, DATE_BYTES + 2 * MARKER_BYTES, big_endian, GRID_BYTES, fault);
}

static bool layout_has_header(const schema *layout) {
  int64_t lengths[2] = {0};
  for (int f = 0, n = 0; f < layout->field_count; f++) {
    const field *values = &layout->fields[f];
    if (is_left_out(layout, values)) continue;
    records each = records_of(layout, values);
    for (int64_t r = 0; n < 2 && r < record_count(values, &each); r++) lengths[n++] = each.bytes;
  }
  return lengths[0] == DATE_BYTES && lengths[1] == GRID_BYTES;
}

static void read_items(const disk_file *file, int64_t at, int count, bool swap, int32_t *items) {
  disk_read(file, (char *)items, 4L * count, at + MARKER_BYTES, &(failure){0});
  if (swap) values_swap_bytes((char *)items, (char *)items, count, 4);
}

void binary_detect_style(const disk_file *file, schema *layout, binary_style *out) {
  failure left_to_reader = {0};
  *out = (binary_style){.big_endian = is_big_endian(file, &left_to_reader)};
  out->has_header =
      file_has_header(file, out->big_endian, &left_to_reader) && !layout_has_header(layout);
  if (out->has_header) {
    read_items(file, 0, DATE_ITEMS, out->big_endian, out->header);
    read_items(file, DATE_BYTES + 2 * MARKER_BYTES, GRID_ITEMS, out->big_endian,
               out->header + DATE_ITEMS);
  }
  int64_t at = out->has_header ? HEADER_BYTES : 0;
  for (field *values = layout->fields; values < layout->fields + layout->field_count; values++) {
    char marker[MARKER_BYTES];
    if (is_left_out(layout, values)) continue;
    if (disk_read(file, marker, MARKER_BYTES, at, &(failure){0})) return;
    if (marker_value(marker, out->big_endian) == 2 * records_of(layout, values).bytes)
      values->type = CAIRN_F64;
    records each = records_of(layout, values);
    at += record_count(values, &each) * span_of(&each);
  }
}

/* No field is optional here: a file that ended before one could not be told from one cut short. */
static int check_records(const binary_input *self, int f, bool every_one, failure *why) {
  const placement *place = &self->places[f];
  int64_t at = place->begin - MARKER_BYTES;
  if (place->begin < 0) return CAIRN_OK;
  int64_t count = record_count(&self->layout->fields[f], &place->records);
  int64_t end = at + count * span_of(&place->records);
  for (int64_t n = 0; n < (every_one ? count : 1) && at + MARKER_BYTES <= self->file->size; n++) {
    char marker[MARKER_BYTES];
    TRY(disk_read(self->file, marker, MARKER_BYTES, at, why));
    TRY(record_check(marker, self->big_endian, place->records.bytes, place->records.first + n,
                     why));
    at += span_of(&place->records);
  }
  return end > self->file->size ? cut_short(self->file, end, why) : CAIRN_OK;
}

static int check_fields(const binary_input *self, int64_t end, bool every_record, failure *why) {
  for (int f = 0; f < self->layout->field_count; f++) {
    int code = check_records(self, f, every_record, why);
    if (code)
      return FAIL(why, code, "field \"%s\": %s", self->layout->fields[f].name, why->message);
  }
  if (end >= self->file->size) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%" PRId64 " bytes of records are left over after the last field; register every "
              "field that the file has, in its order",
              self->file->size - end);
}

static int open_reader(const disk_file *file, const schema *layout, void **out, failure *why) {
  binary_input *self = *out = NEW(binary_input, 1);
  why->code = CAIRN_OK;
  *self = (binary_input){file, layout, is_big_endian(file, why), false, NULL};
  self->has_header = file_has_header(file, self->big_endian, why);
  if (why->code || !layout) return why->code;
  self->places = NEW(placement, layout->field_count);
  /* Either may have the header without the other. */
  int64_t extra = self->has_header - layout_has_header(layout);
  int64_t end = place_fields(layout, extra * HEADER_BYTES, 1 + 2 * extra, self->places);
  /* The other markers are checked as the values are read. Only an error needs them now, to name the
   * first record that is wrong. */
  return check_fields(self, end, false, why) ? check_fields(self, end, true, why) : CAIRN_OK;
}

static void close_reader(void *opened) {
  free(((binary_input *)opened)->places);
  free(opened);
}

static int describe(void *opened, const char *name, stored_variable *out, failure *why) {
  (void)why;
  const binary_input *self = opened;
  int f = names_find(&self->layout->field_names, name);
  if (f < 0) return CAIRN_OK;
  const field *values = &self->layout->fields[f];
  const placement *place = &self->places[f];
  *out = (stored_variable){.found = place->begin >= 0 || !field_bytes(values),
                           .plain_type = true,
                           .type = values->type,
                           .big_endian = self->big_endian,
                           .rank = values->rank,
                           .locations = location_at(place->begin),
                           .records = place->records};
  for (int d = 0; d < values->rank; d++) {
    out->shape[d] = values->shape[d];
    out->chunk[d] = MAX(values->shape[d], 1);
    out->strides[d] = place->strides[d];
  }
  return CAIRN_OK;
}

/* The header's date is given as a netCDF restart of GEOS has it. */
static int ask(void *opened, const question *asked, header_item *out, failure *why) {
  const binary_input *self = opened;
  int d = asked->of_length && self->layout ? names_find(&self->layout->dim_names, asked->name) : -1;
  if (d >= 0) out->count = self->layout->dims[d].length;
  if (!self->has_header || strcmp(asked->field, "time") != 0 || strcmp(asked->name, "units") != 0)
    return CAIRN_OK;
  int32_t date[DATE_ITEMS];
  TRY(disk_read(self->file, (char *)date, DATE_BYTES, MARKER_BYTES, why));
  if (self->big_endian) values_swap_bytes((char *)date, (char *)date, DATE_ITEMS, 4);
  cairn_clock clock = {0, date[0], date[1], date[2], date[3], date[4], date[5]};
  char *units = text_format("minutes since %s", date_format(&clock, ' ').text);
  *out = (header_item){(int64_t)strlen(units), true, CAIRN_TEXT, units};
  return CAIRN_OK;
}

const format_reader binary_reader = {.recognizes = recognizes,
                                     .open = open_reader,
                                     .close = close_reader,
                                     .describe = describe,
                                     .ask = ask,
                                     .describe_file = binary_describe_file,
                                     .read_unmapped = binary_read_implied};
