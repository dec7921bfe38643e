/* Moves through netCDF-C the values that Cairn's own threads cannot locate or place. */
#include "common/values.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

/* Moves a box between netCDF-C and a dense buffer, and returns netCDF's status. */
static int netcdf_move(const datafile *file, const datafile_variable *values, int group_id, int id,
                       const box *part, char *buffer, bool writing) {
  size_t start[NC_MAX_VAR_DIMS] = {0}, count[NC_MAX_VAR_DIMS] = {0};
  int folded = values->dim_count - values->rank, status = NC_NOERR;
  for (int d = 0; d < part->rank; d++) {
    start[folded + d] = part->start[d];
    count[folded + d] = part->count[d];
  }
  /* Where the first dimension stands for several, each of its indices takes a call. */
  int64_t calls = folded ? part->count[0] : 1;
  int64_t bytes = shape_volume(part->rank, part->count) / calls * values->type.size;
  for (int64_t n = 0; !status && n < calls; n++, buffer += bytes) {
    for (int64_t d = folded, rest = part->start[0] + n; folded && d >= 0; d--) {
      start[d] = rest % file->dims[values->dims[d]].length;
      count[d] = 1;
      rest /= file->dims[values->dims[d]].length;
    }
    status = writing ? nc_put_vara(group_id, id, start, count, buffer)
                     : nc_get_vara(group_id, id, start, count, buffer);
  }
  return status;
}

/* netCDF-C would keep a cache for each variable that has been read. */
static void move_cache(datafile_access *access, int variable) {
  if (access->cached == variable) return;
  const variable_route *next = &access->routes[variable];
  if (access->cached >= 0)
    nc_set_var_chunk_cache(access->routes[access->cached].group_id,
                           access->routes[access->cached].id, 0, 1, 1);
  nc_set_var_chunk_cache(next->group_id, next->id, 8 * (size_t)BATCH_BYTES, 10007, 1);
  access->cached = variable;
}

static int read_fixed_text(const datafile *file, int variable, const box *part, char **strings,
                           failure *why) {
  const datafile_variable *values = &file->variables[variable];
  int64_t width = file->access->routes[variable].text_width, start[MAX_DIMS], count[MAX_DIMS];
  int64_t total = shape_volume(part->rank, part->count);
  for (int d = 0, n = 0; d < part->rank; d++)
    if (values->shape[d] != 1) {
      start[n] = part->start[d];
      count[n++] = part->count[d];
    }
  char *text = allocate(total, width);
  void *reader;
  library_lock();
  int code = hdf5_reader.open(&file->access->disk, NULL, &reader, why);
  if (!code) code = hdf5_reader.read(reader, values->name, start, count, text, why);
  hdf5_reader.close(reader);
  library_unlock();
  for (int64_t n = 0; !code && n < total; n++)
    strings[n] = text_format("%.*s", (int)width, text + n * width);
  free(text);
  return code ? FAIL(why, code, "%s: field \"%s\": %s", file->path, values->name, why->message) : 0;
}

int netcdf_read_unmapped(const datafile *file, int variable, const box *part, char *buffer,
                         failure *why) {
  const datafile_variable *values = &file->variables[variable];
  const variable_route *route = &file->access->routes[variable];
  if (route->unreadable)
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: the field \"%s\" has a type that netCDF lacks; remove it from a copy",
                file->path, values->name);
  if (route->text_width) return read_fixed_text(file, variable, part, (char **)(void *)buffer, why);
  /* HDF5 leaves alone what was never written and has no fill value. */
  memset(buffer, 0, shape_volume(part->rank, part->count) * values->type.size);
  library_lock();
  move_cache(file->access, variable);
  errno = 0;
  int status = netcdf_move(file, values, route->group_id, route->id, part, buffer, false);
  int code = status ? netcdf_read_fault(status, why) : CAIRN_OK;
  if (!code && (code = check_not_shortened(&file->access->disk, why)))
    stored_free(file->types_from, &values->type, buffer, shape_volume(part->rank, part->count));
  library_unlock();
  return code ? FAIL(why, code, "%s: field \"%s\": %s", file->path, values->name, why->message) : 0;
}

static int refuse_write(const char *path, int status, failure *why) {
  TRY(in_file(path, library_system_fault(status, "write", why), why));
  return FAIL(why, CAIRN_ERR_IO, "%s: cannot write: %s; check the free space", path,
              nc_strerror(status));
}

static int write_variable(const datafile *header, int v, const value_supplier *supplier, int file,
                          const char *path, failure *why) {
  const datafile_variable *values = &header->variables[v];
  int group, id = 0, status = netcdf_find(file, header, values, &group, &id), code = CAIRN_OK;
  workspace space = {0};
  pages buffer = {0};
  for (int64_t n = 0; !status && n < datafile_box_count(values); n++) {
    box part = datafile_box(values, n);
    int64_t count = shape_volume(part.rank, part.count);
    const char *bytes;
    code = supplier->fill(supplier->context, v, &part, part.count, &space, &buffer, &bytes,
                          &(uint32_t){0}, why);
    if (code) break;
    status = netcdf_move(header, values, group, id, &part, (char *)bytes, true);
    stored_free(header->types_from, &values->type, bytes, count);
    supplier->progress(count * type_size(values->type.type));
  }
  if (!status) status = nc_set_var_chunk_cache(group, id, 0, 1, 1);
  workspace_free(&space);
  pages_unmap(&buffer);
  return code || !status ? code : refuse_write(path, status, why);
}

int netcdf_write_unplaced(const datafile *header, const value_supplier *values,
                          const disk_file *file, const char *path, failure *why) {
  TRY(in_file(path, library_check_memory(header->variable_count, why), why));
  errno = 0;
  int id, status = netcdf_open(file, NC_WRITE, &id), code = CAIRN_OK;
  for (int v = 0; !status && !code && v < header->variable_count; v++)
    if (!header->variables[v].summable) code = write_variable(header, v, values, id, path, why);
  if (!status) status = nc_close(id);
  return code || !status ? code : refuse_write(path, status, why);
}
