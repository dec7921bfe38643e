/* format: netcdf4. netCDF-C defines the header. */
#include "store/formats/hdf5_index.h"
#include "store/formats/netcdf_header.h"

#include <stdlib.h>
#include <string.h>

/* netCDF-C hands out the image only of a file that it could not later reopen for writing. So find
 * the file among those that HDF5 has open. */
static hid_t find_open(const char *name) {
  ssize_t count = MAX(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 1);
  hid_t *files = NEW(hid_t, count), found = H5I_INVALID_HID;
  count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, count, files);
  for (ssize_t n = 0; n < count; n++) {
    char other[64] = "";
    H5Fget_name(files[n], other, sizeof other);
    if (!strcmp(other, name)) found = files[n];
  }
  free(files);
  return found;
}

int netcdf4_make_header(header_template *out, const datafile *header, int mode,
                        int (*edit)(hid_t file, const datafile *header, failure *why),
                        failure *why) {
  char *name = hdf5_memory_name();
  int file, code;
  /* netCDF-C silences HDF5 only on the thread that first calls it. */
  H5E_BEGIN_TRY {
    code = netcdf_header_defined(nc_create(name, mode | NC_DISKLESS, &file), header, why);
    if (!code) {
      code = netcdf_define(file, header, NULL, why);
      if (!code) code = netcdf_header_defined(nc_enddef(file), header, why);
      if (!code && edit) code = edit(find_open(name), header, why);
      if (!code) code = hdf5_take_template(find_open(name), out, why);
      nc_close(file);
    }
  }
  H5E_END_TRY;
  free(name);
  return code;
}

static int make_template(header_template *out, const datafile *header, failure *why) {
  int mode = NC_NETCDF4 | (header->classic_model ? NC_CLASSIC_MODEL : 0);
  return netcdf4_make_header(out, header, mode, NULL, why);
}

const format netcdf4_format = {.name = "netcdf4",
                               .suffix = ".nc",
                               .make_template = make_template,
                               .relabel = netcdf_relabel,
                               HDF5_BASED_FORMAT};
