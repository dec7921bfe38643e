#include "server/store/format.h"

#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>

static const nc_type netcdf_types[TYPE_COUNT] = {
    [CAIRN_I8] = NC_BYTE,    [CAIRN_U8] = NC_UBYTE,   [CAIRN_I16] = NC_SHORT,
    [CAIRN_U16] = NC_USHORT, [CAIRN_I32] = NC_INT,    [CAIRN_U32] = NC_UINT,
    [CAIRN_I64] = NC_INT64,  [CAIRN_U64] = NC_UINT64, [CAIRN_F32] = NC_FLOAT,
    [CAIRN_F64] = NC_DOUBLE, [CAIRN_TEXT] = NC_CHAR};

nc_type netcdf_type(cairn_type type) { return netcdf_types[type]; }

bool type_from_netcdf(nc_type stored, cairn_type *type) {
  for (*type = 0; *type < CAIRN_TEXT && netcdf_types[*type] != stored;) ++*type;
  return netcdf_types[*type] == stored;
}

int cut_short(const disk_file *file, int64_t whole, failure *why) {
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "the file is cut short, at %" PRId64 " of %" PRId64 " bytes; use a whole copy",
              file->size, whole);
}

int format_identify(const disk_file *file, const format **out, failure *why) {
  static const format *const formats[] = {&classic_format, &netcdf4_format};
  char first[8];
  /* This tells an empty file, and a failing disk, from a file of another kind. */
  TRY(disk_read(file, first, sizeof first, 0, why));
  for (int n = 0; n < LENGTH(formats); n++)
    if (formats[n]->recognizes(file)) return (*out = formats[n])->check_length(file, why);
  return FAIL(why, CAIRN_ERR_DAMAGED, "this is not a netCDF or HDF5 file; check the path");
}

void outline_copy(outline *to, const outline *from, int writer_count) {
  to->regions = duplicate(from->regions, (writer_count + 1) * sizeof(int64_t));
  blob_put_rest(&to->header, &from->header);
  attributes_copy(&to->attributes, &from->attributes);
}

void outline_free(outline *kept) {
  free(kept->regions);
  kept->regions = NULL;
  blob_free(&kept->header);
  attributes_free(&kept->attributes);
}
