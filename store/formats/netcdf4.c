/* format: netcdf4. netCDF-C defines the header. */
#include "store/formats/hdf5_index.h"
#include "store/formats/netcdf_header.h"
#include "store/sink.h"

#include <stdlib.h>
#include <string.h>

static int define_storage(int file, const plan *cuts, int f, failure *why) {
  const field *values = &cuts->schema->fields[f];
  const storage *how = &cuts->schema->storage;
  size_t chunk[MAX_DIMS];
  for (int d = 0; d < values->rank; d++) chunk[d] = cuts->fields[f].chunk[d];
  int status = values->rank ? nc_def_var_chunking(file, f, NC_CHUNKED, chunk) : NC_NOERR;
  if (!status && values->rank && how->compression)
    status = nc_def_var_deflate(file, f, 1, 1, MAX(how->compression, 1));
  return netcdf_defined(status, "field", values->name, why);
}

static int define(int file, const plan *cuts, const attributes *wanted, failure *why) {
  /* In a split file, what other writers hold must read as missing, not as zeros. */
  if (!cuts->schema->storage.split) nc_set_fill(file, NC_NOFILL, NULL);
  TRY(netcdf_define(file, cuts->schema, wanted, NULL, why));
  for (int f = 0; f < cuts->schema->field_count; f++) TRY(define_storage(file, cuts, f, why));
  return netcdf_defined(nc_enddef(file), "state", cuts->schema->name, why);
}

static int make_template(header_template *out, const plan *cuts, const attributes *wanted,
                         failure *why) {
  char *name = hdf5_memory_name();
  int file, code;
  /* netCDF-C silences HDF5 only on the thread that first calls it. */
  H5E_BEGIN_TRY {
    code = netcdf_defined(nc_create(name, NC_NETCDF4 | NC_DISKLESS, &file), "state",
                          cuts->schema->name, why);
    if (!code) {
      code = define(file, cuts, wanted, why);
      if (!code) code = hdf5_take_template(hdf5_find_open(name), out, why);
      nc_close(file);
    }
  }
  H5E_END_TRY;
  free(name);
  return code;
}

const format netcdf4_format = {.name = "netcdf4",
                               .suffix = ".nc",
                               .reader = &hdf5_reader,
                               .make_template = make_template,
                               .complete = hdf5_complete,
                               .write = sink_write_chunks};
