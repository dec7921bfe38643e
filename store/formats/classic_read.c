/* Reads CDF-1, CDF-2 and CDF-5. netCDF-C tells no offsets, and gives zeros for what lies past the
 * end of a file, so the header is parsed here. */
#include "common/values.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"
#include "store/formats/netcdf_header.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  stored_variable stored;
  int64_t begin;
  int64_t attributes_at;
  bool record;
  int64_t bytes; /* of the whole, or of one record */
} classic_variable;

typedef struct {
  const disk_file *file;
  int version;
  classic_variable *entries;
  int count;
  int64_t *lengths, attributes_at;
  names index, dims;
  int64_t records, record_bytes;
} classic_header;

/* After an error every value is 0, so the parser need not check each. */
typedef struct {
  const disk_file *file;
  int version;
  int64_t at, buffer_at, buffer_end;
  unsigned char buffer[16384];
  failure *why;
} header_cursor;

static bool require(header_cursor *in, bool sound) {
  if (!sound && !in->why->code)
    failure_set(in->why, CAIRN_ERR_DAMAGED, "its header is damaged or cut short; use a whole copy");
  return !in->why->code;
}

static unsigned char next_byte(header_cursor *in) {
  if (!require(in, in->at < in->file->size)) return 0;
  if (in->at >= in->buffer_end) {
    in->buffer_at = in->at;
    in->buffer_end = MIN(in->at + (int64_t)sizeof in->buffer, in->file->size);
    if (disk_read(in->file, (char *)in->buffer, in->buffer_end - in->at, in->at, in->why)) return 0;
  }
  return in->buffer[in->at++ - in->buffer_at];
}

static int64_t next_number(header_cursor *in, int width) {
  uint64_t value = 0;
  while (width--) value = value << 8 | next_byte(in);
  return require(in, value <= INT64_MAX) ? (int64_t)value : 0;
}

static int64_t next_size(header_cursor *in) { return next_number(in, in->version == 5 ? 8 : 4); }

static int64_t product(header_cursor *in, int64_t a, int64_t b) {
  int64_t result;
  return require(in, !__builtin_mul_overflow(a, b, &result) && result < INT64_MAX / 4) ? result : 0;
}

/* Keeps what fits of some padded bytes, as text. */
static void next_bytes(header_cursor *in, int64_t size, char *text, int64_t room) {
  if (!require(in, size <= in->file->size - in->at)) size = 0;
  int64_t end = in->at + round_up(size, 4), kept = MIN(size, room - 1);
  for (int64_t n = 0; n < kept; n++) text[n] = (char)next_byte(in);
  text[kept] = '\0';
  in->at = end;
}

static int64_t next_list(header_cursor *in) {
  next_number(in, 4);
  int64_t count = next_size(in);
  return require(in, count < in->file->size / 8) ? count : 0;
}

static cairn_type next_type(header_cursor *in) {
  cairn_type type;
  require(in, type_from_netcdf((nc_type)next_number(in, 4), &type));
  return type;
}

static void parse_attributes(header_cursor *in, stored_variable *out) {
  for (int64_t left = next_list(in); left > 0 && !in->why->code; left--) {
    char name[NC_MAX_NAME + 1];
    checksum_label text;
    next_bytes(in, next_size(in), name, sizeof name);
    cairn_type type = next_type(in);
    next_bytes(in, product(in, next_size(in), type_size(type)), text.text, sizeof text.text);
    if (type == CAIRN_TEXT && !strcmp(name, CHECKSUM_ATTRIBUTE)) out->label = text;
    if (!strcmp(name, "scale_factor") || !strcmp(name, "add_offset")) out->scaled = true;
    if (!strcmp(name, UNWRITTEN_ATTRIBUTE)) out->unwritten = true;
  }
}

static void parse_variable(header_cursor *in, classic_header *out, const int64_t *lengths,
                           int dim_count) {
  char name[NC_MAX_NAME + 1];
  next_bytes(in, next_size(in), name, sizeof name);
  names_add(&out->index, name, out->count);
  classic_variable *added = APPEND(out->entries, out->count);
  stored_variable *stored = &added->stored;
  added->bytes = 1;
  for (int64_t left = next_size(in); left > 0; left--) {
    int64_t d = next_size(in);
    if (!require(in, d < dim_count) || !lengths) return;
    if (!lengths[d]) added->record = true;
    added->bytes = product(in, added->bytes, MAX(lengths[d], 1));
    if (stored->rank == LENGTH(stored->shape)) continue;
    stored->dim_ids[stored->rank] = (int)d + 1;
    stored->shape[stored->rank++] = lengths[d] ? lengths[d] : out->records;
  }
  added->attributes_at = in->at;
  parse_attributes(in, stored);
  stored->type = next_type(in);
  added->bytes = product(in, added->bytes, type_size(stored->type));
  next_size(in); /* its size, which overflows in large variables */
  added->begin = product(in, next_number(in, in->version == 1 ? 4 : 8), 1);
}

/* Gives where the last value ends. */
static int64_t measure_records(header_cursor *in, classic_header *out) {
  int record_variables = 0;
  for (const classic_variable *at = out->entries; at < out->entries + out->count; at++)
    record_variables += at->record;
  /* A lone record variable has no padding. */
  for (const classic_variable *at = out->entries; at < out->entries + out->count; at++)
    if (at->record)
      out->record_bytes =
          product(in, out->record_bytes + round_up(at->bytes, record_variables > 1 ? 4 : 1), 1);
  int64_t end = 0, earlier = product(in, MAX(out->records - 1, 0), out->record_bytes);
  for (const classic_variable *at = out->entries; at < out->entries + out->count; at++)
    if (!at->record || out->records) end = MAX(end, at->begin + at->bytes + at->record * earlier);
  return end;
}

static void close_reader(void *opened) {
  classic_header *self = opened;
  names_free(&self->index);
  names_free(&self->dims);
  free(self->entries);
  free(self->lengths);
  free(self);
}

static int open_reader(const disk_file *file, const schema *layout, void **opened, failure *why) {
  (void)layout;
  classic_header *out = *opened = NEW(classic_header, 1);
  header_cursor in = {.file = file, .at = 3, .why = why};
  why->code = CAIRN_OK;
  out->file = file;
  out->version = in.version = next_byte(&in);
  out->records = next_size(&in);
  int dim_count = 0;
  for (int64_t left = next_list(&in); left > 0 && !why->code; left--) {
    char name[NC_MAX_NAME + 1];
    next_bytes(&in, next_size(&in), name, sizeof name);
    names_add(&out->dims, name, dim_count);
    *APPEND(out->lengths, dim_count) = next_size(&in);
  }
  out->attributes_at = in.at;
  parse_attributes(&in, &(stored_variable){0});
  for (int64_t left = next_list(&in); left > 0 && !why->code; left--)
    parse_variable(&in, out, out->lengths, dim_count);
  int64_t end = out->count ? measure_records(&in, out) : 0;
  return !why->code && end > file->size ? cut_short(file, end, why) : why->code;
}

static bool recognizes(const disk_file *file, failure *seen) {
  char first[4];
  return !disk_read(file, first, sizeof first, 0, seen) && !memcmp(first, "CDF", 3) &&
         (first[3] == 1 || first[3] == 2 || first[3] == 5);
}

static int check_length(const disk_file *file, failure *why) {
  void *opened;
  int code = open_reader(file, NULL, &opened, why);
  close_reader(opened);
  return code;
}

static int describe(void *opened, const char *name, stored_variable *out, failure *why) {
  const classic_header *self = opened;
  int n = names_find(&self->index, name);
  if (n < 0) return CAIRN_OK;
  const classic_variable *found = &self->entries[n];
  if (found->stored.rank == LENGTH(out->shape))
    return FAIL(why, CAIRN_ERR_MISMATCH, "it has too many dimensions; remove some");
  *out = found->stored;
  out->found = out->plain_type = out->big_endian = true;
  for (int d = 0; d < out->rank; d++) out->chunk[d] = MAX(out->shape[d], 1);
  shape_strides(out->rank, out->chunk, type_size(out->type), out->strides);
  if (found->record) out->strides[0] = self->record_bytes;
  out->locations = location_at(found->begin);
  return CAIRN_OK;
}

static int find_dim(void *opened, const char *name) {
  return names_find(&((classic_header *)opened)->dims, name) + 1;
}

static void find_attribute(header_cursor *in, const char *wanted, header_item *out) {
  for (int64_t left = next_list(in); left > 0 && !in->why->code && !out->values; left--) {
    char name[NC_MAX_NAME + 1];
    next_bytes(in, next_size(in), name, sizeof name);
    cairn_type type = next_type(in);
    int64_t count = next_size(in), bytes = product(in, count, type_size(type));
    if (strcmp(name, wanted) != 0 || !require(in, bytes < in->file->size)) {
      next_bytes(in, bytes, name, 1);
      continue;
    }
    char *values = allocate(count + 1, WIDEST_TYPE);
    next_bytes(in, bytes, values, bytes + 1);
    values_swap_bytes(values, values, count, type_size(type));
    *out = (header_item){count, true, type, values};
  }
}

static int ask(void *opened, const question *asked, header_item *out, failure *why) {
  const classic_header *self = opened;
  if (asked->of_length) {
    int d = names_find(&self->dims, asked->name);
    if (d >= 0) out->count = self->lengths[d] ? self->lengths[d] : self->records;
    return CAIRN_OK;
  }
  int n = names_find(&self->index, asked->field);
  if (*asked->field && n < 0) return CAIRN_OK;
  header_cursor in = {.file = self->file,
                      .version = self->version,
                      .at = *asked->field ? self->entries[n].attributes_at : self->attributes_at,
                      .why = why};
  why->code = CAIRN_OK;
  find_attribute(&in, asked->name, out);
  return why->code;
}

static int describe_file(datafile *file, const datafile_options *options, failure *why) {
  (void)options;
  TRY(library_check_memory(0, why));
  TRY(netcdf_describe(file, why));
  return check_not_shortened(&file->access->disk, why);
}

const format_reader classic_reader = {.recognizes = recognizes,
                                      .check_length = check_length,
                                      .open = open_reader,
                                      .close = close_reader,
                                      .describe = describe,
                                      .find_dim = find_dim,
                                      .ask = ask,
                                      .describe_file = describe_file,
                                      .read_unmapped = netcdf_read_unmapped,
                                      .self_describing = true};
