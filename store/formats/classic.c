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

static bool is_record_dim(const datafile_dim *axis) {
  return axis->name && (axis->unlimited || !axis->length);
}

int classic_check_record_dim(const datafile *header, failure *why) {
  for (int d = 0, count = 0; d < header->dim_count; d++)
    if (is_record_dim(&header->dims[d]) && ++count > 1)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "cannot hold a second unlimited or empty dimension, \"%s\"; use netcdf4",
                  header->dims[d].name);
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    for (int d = 1; d < values->rank; d++)
      if (is_record_dim(&header->dims[values->dims[d]]))
        return FAIL(why, CAIRN_ERR_SETTING,
                    "cannot hold the field \"%s\", whose unlimited or empty dimension is not its "
                    "first; use netcdf4",
                    values->name);
  }
  return CAIRN_OK;
}

static int check_old(const datafile *header, int64_t field_limit, int64_t file_limit,
                     failure *why) {
  int64_t total = 0;
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    if (!format_holds_type(header->format, values->type.type))
      return FAIL(why, CAIRN_ERR_SETTING, "cannot hold the %s field \"%s\"; use cdf5 or netcdf4",
                  values->type.name, values->name);
    total += variable_bytes(values);
    if (variable_bytes(values) > field_limit || total > file_limit)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "is too small for the field \"%s\", of %" PRId64 " bytes; use cdf5 or netcdf4",
                  values->name, variable_bytes(values));
  }
  for (const datafile_dim *axis = header->dims; axis < header->dims + header->dim_count; axis++)
    if (axis->name && axis->length > INT32_MAX - 3)
      return FAIL(why, CAIRN_ERR_SETTING,
                  "is too small for the dimension \"%s\"; use cdf5 or netcdf4", axis->name);
  return classic_check_record_dim(header, why);
}

static int check_cdf1(const datafile *header, failure *why) {
  return check_old(header, INT32_MAX, INT32_MAX - 16 * MIB, why);
}

static int check_cdf2(const datafile *header, failure *why) {
  return check_old(header, UINT32_MAX - 3, INT64_MAX, why);
}

static int define(const disk_file *memory, const datafile *header, const uint32_t *crcs,
                  failure *why) {
  char *path = text_format("/proc/self/fd/%d", memory->buffered);
  int file, status;
  /* netCDF-C's first call removes HDF5's error handler, which may be the model's. */
  H5E_BEGIN_TRY { status = nc_create(path, header->format->netcdf_mode, &file); }
  H5E_END_TRY;
  free(path);
  TRY(netcdf_header_defined(status, header, why));
  nc_set_fill(file, NC_NOFILL, NULL);
  /* The header gets its pages to itself, but ncvalidator refuses padding that no data follows. */
  size_t alignment = datafile_bytes(header) ? file_alignment() : 4;
  int code = netcdf_define(file, header, crcs, why);
  if (!code) code = netcdf_header_defined(nc__enddef(file, 0, alignment, 0, 4), header, why);
  status = nc_close(file);
  return code ? code : netcdf_header_defined(status, header, why);
}

static int find_placements(header_template *out, const disk_file *memory, const datafile *header,
                           failure *why) {
  void *reader;
  int code = classic_reader.open(memory, NULL, &reader, why);
  out->placements = NEW(placement, header->variable_count);
  out->data_start = out->data_end = memory->size;
  for (int v = 0; !code && v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    placement *place = &out->placements[v];
    stored_variable found = {0};
    if ((code = classic_reader.describe(reader, values->name, &found, why))) break;
    place->begin = found.locations->address;
    for (int d = 0; d < values->rank; d++) place->strides[d] = found.strides[d];
    free(found.locations);
    out->data_start = MIN(out->data_start, place->begin);
    /* So far the file ends where its records start. */
    if (values->rank && is_record_dim(&header->dims[values->dims[0]]))
      out->data_end = memory->size + values->shape[0] * place->strides[0];
  }
  classic_reader.close(reader);
  return code;
}

static void put_record_count(char *bytes, const datafile *header) {
  int width = bytes[3] == 5 ? 8 : 4;
  for (const datafile_dim *axis = header->dims; axis < header->dims + header->dim_count; axis++)
    for (int n = 0; is_record_dim(axis) && n < width; n++)
      bytes[4 + n] = (char)(axis->length >> 8 * (width - 1 - n));
}

static int make_header(header_template *out, const datafile *header, const uint32_t *crcs,
                       failure *why) {
  disk_file memory = {.open = true, .buffered = memfd_create("header", MFD_CLOEXEC), .direct = -1};
  if (memory.buffered < 0) return FAIL_ERRNO(why, "cannot make the header");
  struct stat status;
  int code = define(&memory, header, crcs, why);
  if (!code && fstat(memory.buffered, &status)) code = FAIL_ERRNO(why, "cannot make the header");
  if (!code) memory.size = status.st_size;
  if (!code) code = find_placements(out, &memory, header, why);
  if (!code)
    code = disk_read(&memory, blob_extend(&out->header, out->data_start), out->data_start, 0, why);
  if (!code) put_record_count(out->header.bytes, header);
  disk_close(&memory);
  return code;
}

int classic_make_template(header_template *out, const datafile *header, failure *why) {
  return make_header(out, header, NULL, why);
}

int classic_complete(const header_template *from, const contents *written, metadata *out,
                     failure *why) {
  (void)from;
  header_template again = {0};
  int code = make_header(&again, written->header, written->crcs, why);
  out->head = blob_move(&again.header);
  header_template_free(&again);
  return code;
}

/* With a mode of 0, netCDF-C would take the default format, which the model may have changed. */
const format cdf1_format = {.name = "cdf1",
                            .netcdf_mode = NC_CLASSIC_MODEL,
                            .few_types = true,
                            .check = check_cdf1,
                            .write = runs_write_batch,
                            CLASSIC_FORMAT};
const format cdf2_format = {.name = "cdf2",
                            .netcdf_mode = NC_64BIT_OFFSET,
                            .few_types = true,
                            .check = check_cdf2,
                            .write = runs_write_batch,
                            CLASSIC_FORMAT};
const format cdf5_format = {.name = "cdf5",
                            .netcdf_mode = NC_64BIT_DATA,
                            .check = classic_check_record_dim,
                            .write = runs_write_batch,
                            CLASSIC_FORMAT};
