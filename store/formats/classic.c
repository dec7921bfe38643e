/* format: cdf1, cdf2, cdf5 and pnetcdf. netCDF-C defines the header, in a sparse file in memory,
 * and the offsets follow from it. That is quick, so it is done again for the checksums. */
#include "store/formats/classic.h"

#include "common/values.h"
#include "store/formats/netcdf_header.h"
#include "store/formats/runs.h"

#include <hdf5.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool is_record_dim(const dim *item) {
  return item->rank == 1 && ((item->marks & CAIRN_UNLIMITED) || !item->length);
}

static bool is_record_field(const schema *state, const field *values) {
  return values->rank && is_record_dim(&state->dims[values->dims[0]]);
}

int classic_check_record_dim(const schema *state, failure *why) {
  for (int d = 0, count = 0; d < state->dim_count; d++)
    if (is_record_dim(&state->dims[d]) && ++count > 1)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "cannot hold a second unlimited or empty dimension, \"%s\"; use netcdf4",
                  state->dims[d].name);
  for (const field *values = state->fields; values < state->fields + state->field_count; values++)
    for (int d = 1; d < values->rank; d++)
      if (is_record_dim(&state->dims[values->dims[d]]))
        return FAIL(why, CAIRN_ERR_SETTING,
                    "cannot hold the field \"%s\", whose unlimited or empty dimension is not its "
                    "first; use netcdf4",
                    values->name);
  return CAIRN_OK;
}

static int check_old(const schema *state, int64_t field_limit, int64_t file_limit, failure *why) {
  int64_t total = 0;
  for (const field *values = state->fields; values < state->fields + state->field_count; values++) {
    if (netcdf_type(values->type) > NC_DOUBLE)
      return FAIL(why, CAIRN_ERR_SETTING, "cannot hold the %s field \"%s\"; use cdf5 or netcdf4",
                  type_name(values->type), values->name);
    total += field_bytes(values);
    if (field_bytes(values) > field_limit || total > file_limit)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "is too small for the field \"%s\", of %" PRId64 " bytes; use cdf5 or netcdf4",
                  values->name, field_bytes(values));
  }
  for (const dim *item = state->dims; item < state->dims + state->dim_count; item++)
    if (item->rank == 1 && item->length > INT32_MAX - 3)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "is too small for the dimension \"%s\"; use cdf5 or netcdf4", item->name);
  return classic_check_record_dim(state, why);
}

static int check_cdf1(const schema *state, failure *why) {
  return check_old(state, INT32_MAX, INT32_MAX - 16 * MIB, why);
}

static int check_cdf2(const schema *state, failure *why) {
  return check_old(state, UINT32_MAX - 3, INT64_MAX, why);
}

static int define(const disk_file *memory, const schema *state, const attributes *wanted,
                  const uint32_t *crcs, failure *why) {
  /* With no flag, netCDF-C would take the default format, which the model may have changed. */
  static const int modes[] = {[FORMAT_CDF1] = NC_CLASSIC_MODEL,
                              [FORMAT_CDF2] = NC_64BIT_OFFSET,
                              [FORMAT_CDF5] = NC_64BIT_DATA,
                              [FORMAT_PNETCDF] = NC_64BIT_DATA};
  char *path = text_format("/proc/self/fd/%d", memory->buffered);
  int file, status;
  /* netCDF-C's first call removes HDF5's error handler, which may be the model's. */
  H5E_BEGIN_TRY { status = nc_create(path, modes[state->storage.format], &file); }
  H5E_END_TRY;
  free(path);
  TRY(netcdf_defined(status, "state", state->name, why));
  nc_set_fill(file, NC_NOFILL, NULL);
  /* The header gets its pages to itself, but ncvalidator refuses padding that no data follows. */
  size_t alignment = schema_bytes(state) ? file_alignment() : 4;
  int code = netcdf_define(file, state, wanted, crcs, why);
  if (!code) code = netcdf_defined(nc__enddef(file, 0, alignment, 0, 4), "state", state->name, why);
  status = nc_close(file);
  return code ? code : netcdf_defined(status, "state", state->name, why);
}

static int find_placements(header_template *out, const disk_file *memory, const schema *state,
                           failure *why) {
  void *reader;
  int code = classic_reader.open(memory, NULL, &reader, why);
  out->placements = NEW(placement, state->field_count);
  out->data_start = out->data_end = memory->size;
  for (int f = 0; !code && f < state->field_count; f++) {
    const field *values = &state->fields[f];
    placement *place = &out->placements[f];
    stored_variable found = {0};
    if ((code = classic_reader.describe(reader, values->name, &found, why))) break;
    place->begin = found.locations->address;
    for (int d = 0; d < values->rank; d++) place->strides[d] = found.strides[d];
    free(found.locations);
    out->data_start = MIN(out->data_start, place->begin);
    /* So far the file ends where its records start. */
    if (is_record_field(state, values))
      out->data_end = memory->size + values->shape[0] * place->strides[0];
  }
  classic_reader.close(reader);
  return code;
}

static void put_record_count(char *header, const schema *state) {
  int width = header[3] == 5 ? 8 : 4;
  for (const dim *item = state->dims; item < state->dims + state->dim_count; item++)
    for (int n = 0; is_record_dim(item) && n < width; n++)
      header[4 + n] = (char)(item->length >> 8 * (width - 1 - n));
}

static int make_header(header_template *out, const schema *state, const attributes *wanted,
                       const uint32_t *crcs, failure *why) {
  disk_file memory = {.open = true, .buffered = memfd_create("header", MFD_CLOEXEC), .direct = -1};
  if (memory.buffered < 0) return FAIL_ERRNO(why, "cannot make the header");
  struct stat status;
  int code = define(&memory, state, wanted, crcs, why);
  if (!code && fstat(memory.buffered, &status)) code = FAIL_ERRNO(why, "cannot make the header");
  if (!code) memory.size = status.st_size;
  if (!code) code = find_placements(out, &memory, state, why);
  if (!code)
    code = disk_read(&memory, blob_extend(&out->header, out->data_start), out->data_start, 0, why);
  if (!code) put_record_count(out->header.bytes, state);
  disk_close(&memory);
  return code;
}

int classic_make_template(header_template *out, const plan *cuts, const attributes *wanted,
                          failure *why) {
  return make_header(out, cuts->schema, wanted, NULL, why);
}

int classic_complete(const header_template *from, const contents *written, metadata *out,
                     failure *why) {
  (void)from;
  header_template again = {0};
  int code = make_header(&again, written->plan->schema, written->attributes, written->crcs, why);
  out->head = blob_move(&again.header);
  header_template_free(&again);
  return code;
}

const format cdf1_format = {
    .name = "cdf1", .check = check_cdf1, .write = runs_write_batch, CLASSIC_FORMAT};
const format cdf2_format = {
    .name = "cdf2", .check = check_cdf2, .write = runs_write_batch, CLASSIC_FORMAT};
const format cdf5_format = {
    .name = "cdf5", .check = classic_check_record_dim, .write = runs_write_batch, CLASSIC_FORMAT};
