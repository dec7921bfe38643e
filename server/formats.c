#include "server/formats.h"

#include "server/pnetcdf_format.h"

const format *writer_format(const schema *state) {
  return state->storage.format == FORMAT_PNETCDF ? &pnetcdf_format : format_of(state);
}
