#include "server/store/inquiry.h"

#include "common/values.h"
#include "server/store/format.h"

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

static int answer_from(const disk_file *disk, const char *path, const question *asked, blob *answer,
                       failure *why) {
  const format *kind;
  TRY(format_identify(disk, &kind, why));
  /* Through a mapping, the library takes no lock, which some mounts would refuse. */
  void *map = NULL;
  if (kind->takes_locks) map = mmap(NULL, disk->size, PROT_READ, MAP_PRIVATE, disk->buffered, 0);
  if (map == MAP_FAILED) return FAIL_ERRNO(why, "cannot map");
  int file, code = netcdf_result(map ? nc_open_mem("restart", NC_NOWRITE, disk->size, map, &file)
                                     : nc_open(path, NC_NOWRITE, &file),
                                 why);
  if (!code) {
    code = asked->of_length ? answer_length(file, asked->name, answer, why)
                            : answer_attribute(file, asked, answer, why);
    nc_close(file);
  }
  if (map) munmap(map, disk->size);
  return code;
}

int inquiry_answer(const char *path, const question *asked, blob *answer, failure *why) {
  disk_file disk;
  int code = disk_open(&disk, path, DISK_READ, why);
  if (!code) code = answer_from(&disk, path, asked, answer, why);
  disk_close(&disk);
  return in_file(path, code, why);
}
