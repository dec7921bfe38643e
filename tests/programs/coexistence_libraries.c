/* Models that write history with netCDF-C or HDF5, set up in their own way, and keep that file open
 * while Cairn writes and reads: coexistence_libraries netcdf|hdf5 SETTINGS...
 * Each file of settings is one cairn_init to cairn_finalize, which writes <SETTINGS>.out. */
#include "tests/programs/one_field_model.h"

#include <hdf5.h>
#include <netcdf.h>

enum { CACHE_BYTES = 1 << 16, CACHE_SLOTS = 11 };

static model self;
static int complaints;

static herr_t complain(hid_t stack, void *count) {
  (void)stack;
  ++*(int *)count;
  return 0;
}

static void check_hdf5_is_as_it_was(ssize_t open_objects) {
  H5E_auto2_t handler;
  void *data;
  H5Eget_auto2(H5E_DEFAULT, &handler, &data);
  CHECK(handler == complain && data == &complaints);
  CHECK(complaints == 0);
  CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == open_objects);
}

static void check_netcdf_is_as_it_was(void) {
  size_t bytes, slots;
  float preemption;
  int format;
  nc_get_chunk_cache(&bytes, &slots, &preemption);
  CHECK(bytes == CACHE_BYTES && slots == CACHE_SLOTS);
  nc_set_default_format(NC_FORMAT_NETCDF4, &format);
  CHECK(format == NC_FORMAT_NETCDF4);
}

typedef struct {
  int file, variable; /* netCDF-C's */
  hid_t h5_file;
  int records;
} history;

static void open_netcdf(history *out, const char *path) {
  int time;
  nc_set_default_format(NC_FORMAT_NETCDF4, NULL);
  nc_set_chunk_cache(CACHE_BYTES, CACHE_SLOTS, 0.5F);
  CHECK(!nc_create(path, NC_CLOBBER, &out->file));
  CHECK(!nc_def_dim(out->file, "time", NC_UNLIMITED, &time));
  CHECK(!nc_def_var(out->file, "record", NC_INT, 1, &time, &out->variable));
  CHECK(!nc_enddef(out->file));
}

static void open_hdf5(history *out, const char *path) {
  out->h5_file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  CHECK(out->h5_file >= 0);
}

static void add_record(history *out) {
  if (out->h5_file) {
    char name[16];
    snprintf(name, sizeof name, "%02d", out->records);
    CHECK(H5Gclose(H5Gcreate2(out->h5_file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)) >= 0);
  } else {
    CHECK(!nc_put_var1_int(out->file, out->variable, &(size_t){out->records}, &out->records));
    check_netcdf_is_as_it_was();
  }
  out->records++;
}

static void run_cairn(history *out, const char *settings) {
  char path[256];
  ssize_t open_objects = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL);
  snprintf(path, sizeof path, "%s.out", settings);
  if (model_start(&self, MPI_COMM_WORLD, settings)) {
    model_write(&self, path, 7);
    add_record(out); /* while writers are still at work */
    check_hdf5_is_as_it_was(open_objects);
    model_read(&self, path, 7);
    add_record(out);
  }
  model_end(&self);
  check_hdf5_is_as_it_was(open_objects);
}

int main(int argc, char **argv) {
  int rank, level;
  char path[32];
  history out = {0};
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(path, sizeof path, "history%d", rank);
  (strcmp(argv[1], "hdf5") ? open_netcdf : open_hdf5)(&out, path);
  H5Eset_auto2(H5E_DEFAULT, complain, &complaints);
  for (int n = 2; n < argc; n++) run_cairn(&out, argv[n]);
  CHECK(out.h5_file ? H5Fclose(out.h5_file) >= 0 : !nc_close(out.file));
  MPI_Finalize();
  return 0;
}
