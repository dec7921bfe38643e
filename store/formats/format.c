#include "store/formats/format.h"
#include "store/formats/netcdf_header.h"

#include <inttypes.h>
#include <stdlib.h>

const format *const FORMATS[] = {
    [FORMAT_NETCDF4] = &netcdf4_format, [FORMAT_HDF5] = &hdf5_format,
    [FORMAT_CDF5] = &cdf5_format,       [FORMAT_CDF2] = &cdf2_format,
    [FORMAT_CDF1] = &cdf1_format,       [FORMAT_PNETCDF] = &cdf5_format,
    [FORMAT_BINARY] = &binary_format,   NULL};

const format *format_of(const schema *state) { return FORMATS[state->storage.format]; }

bool format_holds_type(const format *kind, cairn_type type) {
  return !kind->few_types || netcdf_type(type) <= NC_DOUBLE;
}

int format_check_header(const datafile *header, failure *why) {
  const format *kind = header->format;
  int code = kind->check ? kind->check(header, why) : CAIRN_OK;
  return code ? FAIL(why, code, "format %s %s", kind->name, why->message) : CAIRN_OK;
}

int format_check(const format *kind, const schema *state, failure *why) {
  bool bad_compression = state->storage.compression && !kind->data->compresses;
  if (bad_compression || (state->storage.split && !kind->data->splits))
    return FAIL(why, CAIRN_ERR_SETTING,
                "format %s has no %s; turn that off, or use netcdf4 or hdf5", kind->name,
                bad_compression ? "compression" : "split output");
  if (!kind->check) return CAIRN_OK;
  datafile header;
  datafile_from_state(&header, state, kind, NULL, NULL);
  int code = format_check_header(&header, why);
  datafile_free(&header);
  return code;
}

location *location_at(int64_t address) {
  return duplicate(&(location){.address = address}, sizeof(location));
}

int format_recognize(const disk_file *file, const format_reader **out, failure *why) {
  static const format_reader *const readers[] = {&classic_reader, &hdf5_reader, &binary_reader};
  char first[8];
  /* This tells an empty file from one of another kind. */
  TRY(disk_read(file, first, sizeof first, 0, why));
  for (int n = 0; n < LENGTH(readers); n++) {
    why->code = CAIRN_OK;
    bool known = readers[n]->recognizes(file, why);
    if (!known && is_system_fault(why->code)) return why->code;
    why->code = CAIRN_OK;
    if (!known) continue;
    *out = readers[n];
    return CAIRN_OK;
  }
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "this is not netCDF or HDF5, nor does it start with a whole Fortran record; check "
              "the path");
}

int format_identify(const disk_file *file, const format_reader **out, failure *why) {
  TRY(format_recognize(file, out, why));
  return (*out)->check_length ? (*out)->check_length(file, why) : CAIRN_OK;
}

void header_template_copy(header_template *to, const header_template *from, const schema *state) {
  *to = (header_template){.made = true, .data_start = from->data_start, .data_end = from->data_end};
  blob_put_rest(&to->header, &from->header);
  attributes_copy(&to->attributes, &from->attributes);
  if (from->placements)
    to->placements = duplicate(from->placements, state->field_count * sizeof(placement));
}

void header_template_free(header_template *kept) {
  free(kept->placements);
  blob_free(&kept->header);
  attributes_free(&kept->attributes);
  *kept = (header_template){0};
}

int metadata_write(const metadata *around, const disk_file *file, int64_t data_end, failure *why) {
  TRY(disk_write(file, around->head.bytes, (int64_t)around->head.size, 0, why));
  return disk_write(file, around->tail.bytes, (int64_t)around->tail.size, data_end, why);
}

void metadata_free(metadata *around) {
  blob_free(&around->head);
  blob_free(&around->tail);
}

void write_counts_add(write_counts *counts, int64_t count, int64_t size) {
  if (!size) return;
  counts->smallest = counts->count ? MIN(counts->smallest, size) : size;
  counts->largest = MAX(counts->largest, size);
  counts->count += count;
  counts->bytes += count * size;
}
