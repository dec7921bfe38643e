/* Tells a fault of the system from damage, where netCDF-C and HDF5 give one error for both. */
#include "tools/reading/dataset_parts.h"

#include <errno.h>
#include <netcdf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Bytes that the libraries take, with some to spare. */
enum { FOR_A_FILE = 8 << 20, FOR_A_VARIABLE = 80 << 10 };

/* The libraries leave others behind in their ordinary work, as when they look for optional files.
 */
static bool is_system_error(int error) {
  return error == ENOMEM || error == EMFILE || error == ENFILE || error == EIO || error == ESTALE ||
         error == EAGAIN || error == EBUSY || error == ETIMEDOUT || error == ENOSPC ||
         error == EDQUOT || error == EFBIG;
}

int library_system_fault(int status, const char *action, failure *why) {
  /* A positive status is errno, but netCDF-C also gives EINVAL for a header that makes no sense. */
  if (status == NC_ENOMEM) errno = ENOMEM;
  if (is_system_error(status)) errno = status;
  /* malloc also leaves ENOMEM when it succeeds at a second try. */
  if (status == NC_NOERR && errno == ENOMEM && memory_is_free(FOR_A_FILE)) return CAIRN_OK;
  return is_system_error(errno) ? FAIL_ERRNO(why, "cannot %s", action) : CAIRN_OK;
}

int netcdf_read_fault(int status, failure *why) {
  TRY(library_system_fault(status, "read", why));
  return FAIL(why, CAIRN_ERR_DAMAGED, "%s; use an undamaged copy", nc_strerror(status));
}

int hdf5_system_fault(const failure *of_disk, failure *why) {
  if (is_system_fault(of_disk->code)) return (*why = *of_disk).code;
  return library_system_fault(NC_NOERR, "read", why);
}

bool memory_is_free(int64_t bytes) {
  void *trial =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && !munmap(trial, bytes);
}

int library_check_memory(int64_t variables, failure *why) {
  if (memory_is_free(FOR_A_FILE + variables * FOR_A_VARIABLE)) return CAIRN_OK;
  return FAIL_ERRNO(why, "no room for its header");
}

int check_not_shortened(const disk_file *disk, failure *why) {
  struct stat now;
  if (fstat(disk->buffered, &now)) return FAIL_ERRNO(why, "cannot read");
  if (now.st_size >= disk->size) return CAIRN_OK;
  return cut_short(&(disk_file){.size = now.st_size}, disk->size, why);
}

/* From version 3 on, the superblock has flags that a writer sets, and clears as it closes. */
int hdf5_check_closed(const disk_file *disk, failure *why) {
  enum { VERSION = 8, FLAGS = 11, USER_BLOCK = 512 };
  char block[FLAGS + 1];
  for (int64_t at = 0; at + FLAGS < disk->size; at = MAX(2 * at, USER_BLOCK)) {
    TRY(disk_read(disk, block, sizeof block, at, why));
    if (memcmp(block, "\211HDF\r\n\032\n", VERSION) != 0) continue;
    if (block[VERSION] < 3 || !block[FLAGS]) break;
    return FAIL(why, CAIRN_ERR_IO,
                "the program that wrote it has not closed it; wait for that to end, or if it was "
                "killed, clear the mark with `h5clear -s`");
  }
  return CAIRN_OK;
}
