#include "store/formats/netcdf_header.h"

#include "common/values.h"
#include "store/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

int netcdf_defined(int status, const char *kind, const char *name, failure *why) {
  pool_pulse();
  if (status == NC_NOERR) return CAIRN_OK;
  /* netCDF-C passes on the system's errors as positive statuses. */
  if (status > 0 || status == NC_ENOMEM) {
    errno = status > 0 ? status : ENOMEM;
    return FAIL_ERRNO(why, "cannot define the %s \"%s\"", kind, name);
  }
  return FAIL(why, CAIRN_ERR_USAGE, "netCDF refuses the %s \"%s\" in this format: %s", kind, name,
              nc_strerror(status));
}

checksum_label field_label(const field *values, uint32_t crc) {
  return checksum_format(crc, values->type, values->rank, values->shape);
}

bool label_read(const char *text, cairn_type type, int rank, const int64_t *shape, uint32_t *crc,
                bool *mislabelled) {
  const char *lengths = strrchr(text, ' ');
  bool parsed = checksum_parse(text, crc) && lengths && lengths > text + 8;
  bool meant = parsed ? !strcmp(lengths + 1, shape_format(rank, shape, "x").text) : *text != 0;
  *mislabelled = meant && strcmp(text, checksum_format(*crc, type, rank, shape).text) != 0;
  return meant;
}

static int define_field(int file, const field *values, const int *dim_ids, failure *why) {
  int id, dims[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) dims[d] = dim_ids[values->dims[d]];
  char stored[NC_MAX_NAME + 1] = "";
  int status = nc_def_var(file, values->name, netcdf_type(values->type), values->rank, dims, &id);
  if (!status) status = nc_inq_varname(file, id, stored);
  TRY(netcdf_defined(status, "field", values->name, why));
  if (strcmp(stored, values->name) == 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": give its name in Unicode's composed form (NFC)",
              values->name);
}

static int define_variables(int file, const schema *state, int *dim_ids, failure *why) {
  for (int d = 0; d < state->dim_count; d++) {
    const dim *item = &state->dims[d];
    size_t length = item->marks & CAIRN_UNLIMITED ? NC_UNLIMITED : item->length;
    if (item->rank == 1)
      TRY(netcdf_defined(nc_def_dim(file, item->name, length, &dim_ids[d]), "dimension", item->name,
                         why));
  }
  for (int f = 0; f < state->field_count; f++)
    TRY(define_field(file, &state->fields[f], dim_ids, why));
  return CAIRN_OK;
}

int netcdf_define(int file, const schema *state, const attributes *wanted, const uint32_t *crcs,
                  failure *why) {
  int *dim_ids = NEW(int, state->dim_count), code = define_variables(file, state, dim_ids, why);
  free(dim_ids);
  for (int n = 0; !code && n < wanted->count; n++) {
    const attribute *item = &wanted->items[n];
    int status = nc_put_att(file, item->field == OF_FILE ? NC_GLOBAL : item->field, item->name,
                            netcdf_type(item->type), item->count, item->values);
    code = netcdf_defined(status, "attribute", item->name, why);
  }
  for (int f = 0; !code && f < state->field_count; f++) {
    checksum_label label = field_label(&state->fields[f], crcs ? crcs[f] : 0);
    code =
        netcdf_defined(nc_put_att_text(file, f, CHECKSUM_ATTRIBUTE, strlen(label.text), label.text),
                       "field", state->fields[f].name, why);
  }
  return code;
}
