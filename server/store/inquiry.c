#include "server/store/inquiry.h"

#include "common/values.h"
#include "server/store/netcdf_header.h"
#include "server/store/split.h"

#include <hdf5.h>
#include <netcdf_mem.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int netcdf_result(int status, failure *why) {
  if (status == NC_NOERR) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_DAMAGED, "%s; use an undamaged copy", nc_strerror(status));
}

static int absent(blob *answer) {
  blob_put_int(answer, -1);
  return CAIRN_OK;
}

static int answer_length(int file, const char *name, blob *answer, failure *why) {
  int id;
  size_t length;
  if (nc_inq_dimid(file, name, &id) == NC_EBADDIM) return absent(answer);
  TRY(netcdf_result(nc_inq_dimlen(file, id, &length), why));
  blob_put_int(answer, (int64_t)length);
  return CAIRN_OK;
}

/* Python's libraries often store text as one string. */
static int answer_string(int file, int id, const char *name, blob *answer, failure *why) {
  char *text = NULL;
  TRY(netcdf_result(nc_get_att_string(file, id, name, &text), why));
  size_t length = text ? strlen(text) : 0;
  blob_put_int(answer, (int64_t)length);
  blob_put(answer, text, length);
  nc_free_string(1, &text);
  return CAIRN_OK;
}

static int answer_attribute(int file, const question *asked, blob *answer, failure *why) {
  int id = NC_GLOBAL, status = *asked->field ? nc_inq_varid(file, asked->field, &id) : NC_NOERR;
  nc_type stored = NC_NAT;
  size_t count = 0;
  if (!status) status = nc_inq_att(file, id, asked->name, &stored, &count);
  if (status == NC_ENOTVAR || status == NC_ENOTATT) return absent(answer);
  TRY(netcdf_result(status, why));
  if (stored == NC_STRING && count == 1 && asked->type == CAIRN_TEXT)
    return answer_string(file, id, asked->name, answer, why);

  cairn_type type;
  bool fits =
      type_from_netcdf(stored, &type) && (type == CAIRN_TEXT) == (asked->type == CAIRN_TEXT);
  char *values = allocate(count, WIDEST_TYPE);
  int code = fits ? netcdf_result(nc_get_att(file, id, asked->name, values), why) : CAIRN_OK;
  if (!code && !(fits && values_convert(values, (int64_t)count, type, asked->type)))
    code = FAIL(why, CAIRN_ERR_MISMATCH,
                "attribute \"%s:%s\" cannot be given as %s; ask for the type that ncdump -h shows",
                asked->field, asked->name, type_name(asked->type));
  blob_put_int(answer, (int64_t)count);
  blob_put(answer, values, count * type_size(asked->type));
  free(values);
  return code;
}

typedef struct {
  disk_file disk;
  void *map;
  int id;
  bool open; /* not if it is in a format that netCDF-C does not know */
} netcdf_file;

static int open_piece(netcdf_file *file, const char *path, failure *why) {
  const format_reader *kind;
  TRY(disk_open(&file->disk, path, DISK_READ, why));
  TRY(format_identify(&file->disk, &kind, why));
  if (kind->needs_layout) return CAIRN_OK;
  /* Through a mapping, the library takes no lock, which some mounts would refuse. */
  if (kind->takes_locks) {
    void *map = mmap(NULL, file->disk.size, PROT_READ, MAP_PRIVATE, file->disk.buffered, 0);
    if (map == MAP_FAILED) return FAIL_ERRNO(why, "cannot map");
    file->map = map;
  }
  TRY(netcdf_result(file->map
                        ? nc_open_mem("restart", NC_NOWRITE, file->disk.size, file->map, &file->id)
                        : nc_open(path, NC_NOWRITE, &file->id),
                    why));
  file->open = true;
  return CAIRN_OK;
}

static int open_netcdf(netcdf_file *file, const char *path, failure *why) {
  char *piece = split_find_piece(path, 0);
  int code = open_piece(file, piece ? piece : path, why);
  free(piece);
  return code;
}

static void close_netcdf(netcdf_file *file) {
  if (file->open) nc_close(file->id);
  if (file->map) munmap(file->map, file->disk.size);
  disk_close(&file->disk);
}

int inquiry_answer(const char *path, const question *asked, blob *answer, failure *why) {
  netcdf_file file = {0};
  int code;
  H5E_BEGIN_TRY {
    code = open_netcdf(&file, path, why);
    if (!code && !file.open)
      code = absent(answer);
    else if (!code)
      code = asked->of_length ? answer_length(file.id, asked->name, answer, why)
                              : answer_attribute(file.id, asked, answer, why);
    close_netcdf(&file);
  }
  H5E_END_TRY;
  return in_file(path, code, why);
}

int inquiry_answer_from(const schema *layout, const question *asked, blob *answer) {
  int d = asked->of_length ? names_find(&layout->dim_names, asked->name) : -1;
  blob_put_int(answer, d < 0 ? -1 : layout->dims[d].length);
  return CAIRN_OK;
}
