/* Has netCDF-C add to a finished file the variables that the threads cannot place. */
#include "common/values.h"
#include "tools/frame/progress.h"
#include "tools/writing/emit.h"

#include <errno.h>
#include <netcdf.h>

static int refuse_write(const emission *out, int status, failure *why) {
  TRY(in_file(out->path, library_system_fault(status, "write", why), why));
  return FAIL(why, CAIRN_ERR_IO, "%s: cannot write: %s; check the free space", out->path,
              nc_strerror(status));
}

static int write_through_netcdf(const emission *out, int v, int file, failure *why) {
  const datafile *header = &out->recipe->header;
  const datafile_variable *values = &header->variables[v];
  int group, id = 0, result = netcdf_find(file, header, values, &group, &id), code = CAIRN_OK;
  workspace space = {0};
  pages buffer = {0};
  for (int64_t n = 0; !result && !code && n < datafile_box_count(values); n++) {
    box part = datafile_box(values, n);
    int64_t count = shape_volume(part.rank, part.count);
    const char *bytes;
    code =
        spec_fill(out->recipe, v, &part, part.count, &space, &buffer, &bytes, &(uint32_t){0}, why);
    if (code) break;
    result = netcdf_move(header, values, group, id, &part, (char *)bytes, true);
    stored_free(&out->recipe->base->file, &values->type, bytes, count);
    progress_add(count * type_size(values->type.type));
  }
  if (!result) result = nc_set_var_chunk_cache(group, id, 0, 1, 1);
  workspace_free(&space);
  pages_unmap(&buffer);
  return code || !result ? code : refuse_write(out, result, why);
}

int emit_rest(const emission *out, failure *why) {
  const datafile *header = &out->recipe->header;
  TRY(in_file(out->path, library_check_memory(header->variable_count, why), why));
  errno = 0;
  int file, result = netcdf_open(&out->sink.disk, NC_WRITE, &file), code = CAIRN_OK;
  for (int v = 0; !result && !code && v < header->variable_count; v++)
    if (!header->variables[v].summable) code = write_through_netcdf(out, v, file, why);
  if (!result) result = nc_close(file);
  return code || !result ? code : refuse_write(out, result, why);
}
