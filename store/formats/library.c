#include "store/formats/library.h"

#include "store/pool.h"

#include <errno.h>
#include <hdf5.h>
#include <netcdf.h>
#include <pthread.h>
#include <signal.h>

static pthread_mutex_t library = PTHREAD_MUTEX_INITIALIZER;

void library_lock(void) {
  /* Threads start with every signal blocked, and HDF5's crash for want of memory must be caught. */
  sigset_t crash;
  sigemptyset(&crash);
  sigaddset(&crash, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &crash, NULL);
  pthread_mutex_lock(&library);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* which each thread has for itself */
}

void library_unlock(void) { pthread_mutex_unlock(&library); }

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
