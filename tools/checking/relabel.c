#include "tools/checking/relabel.h"

#include "store/formats/hdf5_file.h"
#include "tools/frame/progress.h"
#include "tools/reading/dataset_parts.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>

enum { COPY_STEP = 64 << 20 };

bool needs_label(const file_sums *sums, int variable) {
  const datafile_variable *values = &sums->file.variables[variable];
  return values->summable &&
         (!values->has_crc || variable_differs(values, sums->sums[variable].crc));
}

static checksum_label label_of(const file_sums *sums, int variable) {
  const datafile_variable *values = &sums->file.variables[variable];
  return checksum_format(sums->sums[variable].crc, values->type.type, values->rank, values->shape);
}

static int put_netcdf_label(int file, const file_sums *sums, int variable) {
  checksum_label label = label_of(sums, variable);
  int group, id;
  TRY(netcdf_find(file, &sums->file, &sums->file.variables[variable], &group, &id));
  return nc_put_att_text(group, id, CHECKSUM_ATTRIBUTE, strlen(label.text), label.text);
}

/* Returns netCDF's status. */
static int put_netcdf_labels(const file_sums *sums, const disk_file *disk) {
  int file;
  TRY(netcdf_open(disk, NC_WRITE, &file));
  int result = nc_redef(file);
  for (int v = 0; !result && v < sums->file.variable_count; v++)
    if (needs_label(sums, v)) result = put_netcdf_label(file, sums, v);
  int closed = nc_close(file);
  return result ? result : closed;
}

static bool put_hdf5_label(hid_t file, const file_sums *sums, int variable) {
  hid_t object = hdf5_open_variable(&(hdf5_file){.id = file}, sums->file.variables[variable].name,
                                    H5P_DEFAULT);
  herr_t status =
      H5LTset_attribute_string(object, ".", CHECKSUM_ATTRIBUTE, label_of(sums, variable).text);
  return H5Dclose(object) >= 0 && status >= 0;
}

static int put_hdf5_labels(const file_sums *sums, const char *path, failure *why) {
  hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
  bool failed = file < 0;
  for (int v = 0; !failed && v < sums->file.variable_count; v++)
    failed = needs_label(sums, v) && !put_hdf5_label(file, sums, v);
  if (file >= 0) failed |= H5Fclose(file) < 0;
  if (!failed) return CAIRN_OK;
  TRY(library_system_fault(NC_EHDFERR, "change it", why));
  return FAIL(why, CAIRN_ERR_IO, "HDF5 cannot change it; check the free space");
}

/* netCDF-C would add its own objects to plain HDF5. It also refuses to change most files that it
 * has not written, though with dimension scales they read as netCDF-4. */
static int put_labels(const file_sums *sums, const disk_file *disk, const char *path,
                      failure *why) {
  TRY(library_check_memory(sums->file.variable_count, why));
  errno = 0;
  int result = sums->file.format == FORMAT_HDF5 ? NC_ECANTWRITE : put_netcdf_labels(sums, disk);
  if (result == NC_ECANTWRITE) return put_hdf5_labels(sums, path, why);
  if (!result) return CAIRN_OK;
  TRY(library_system_fault(result, "change it", why));
  return FAIL(why, CAIRN_ERR_IO, "cannot change it: %s", nc_strerror(result));
}

static int copy_file(const disk_file *from, const disk_file *to, failure *why) {
  for (off_t at = 0; at < from->size;) {
    ssize_t copied = sendfile(to->buffered, from->buffered, &at, MIN(from->size - at, COPY_STEP));
    if (copied < 0) return FAIL_ERRNO(why, "cannot copy it");
    if (!copied) return cut_short(&(disk_file){.size = at}, from->size, why);
    progress_add(copied);
  }
  return CAIRN_OK;
}

int write_labelled_copy(const file_sums *sums, const char *path, failure *why) {
  disk_file from, to = {0};
  int code = disk_open(&from, sums->file.path, DISK_READ, why);
  if (!code) code = disk_open(&to, path, DISK_CREATE, why);
  progress_begin(path, from.size);
  if (!code) code = copy_file(&from, &to, why);
  if (!code) code = put_labels(sums, &to, path, why);
  if (!code) code = disk_sync_and_close(&to, why);
  progress_end();
  disk_close(&from);
  disk_close(&to);
  return code;
}
