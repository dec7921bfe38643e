/* Reads a box of a datafile's variable. */
#include "common/values.h"
#include "tools/reading/dataset_parts.h"

#include <errno.h>
#include <hdf5.h>
#include <netcdf.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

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

int netcdf_move(const datafile *file, const datafile_variable *values, int group_id, int id,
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

static int read_by_netcdf(const datafile *file, int variable, const box *part, char *buffer,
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
    stored_free(file, &values->type, buffer, shape_volume(part->rank, part->count));
  library_unlock();
  return code ? FAIL(why, code, "%s: field \"%s\": %s", file->path, values->name, why->message) : 0;
}

static int read_by_map(const datafile *file, int f, const box *part, workspace *space,
                       const char **values, uint32_t *crc, failure *why) {
  source *mapped = &file->access->source;
  bool locks = source_queue(mapped, f) == METADATA_QUEUE;
  if (locks) library_lock();
  int code = source_read_box(mapped, f, part, part->count, space, (char **)values, crc, why);
  if (locks) library_unlock();
  return code;
}

int datafile_read_stored(const datafile *file, int variable, const box *part, workspace *space,
                         const char **values, uint32_t *crc, failure *why) {
  const variable_route *route = &file->access->routes[variable];
  const datafile_variable *read = &file->variables[variable];
  if (route->missing_filter)
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: the field \"%s\" needs HDF5's filter %u; set HDF5_PLUGIN_PATH to its plug-in",
                file->path, read->name, route->missing_filter);
  if (route->field >= 0) return read_by_map(file, route->field, part, space, values, crc, why);
  TRY(pages_map(&space->chunk, shape_volume(part->rank, part->count) * read->type.size, why));
  *values = space->chunk.bytes;
  for (int64_t i = 0; route->implied && i < part->count[0]; i++)
    ((double *)(void *)space->chunk.bytes)[i] =
        route->first + route->step * (double)(part->start[0] + i);
  if (!route->implied) TRY(read_by_netcdf(file, variable, part, space->chunk.bytes, why));
  if (crc && read->summable)
    *crc ^= checksum_share(read->shape, part, part->count, read->type.size, *values);
  return CAIRN_OK;
}

int datafile_read(const datafile *file, int variable, const box *part, workspace *space,
                  const char **values, uint32_t *crc, failure *why) {
  const datafile_type *type = &file->variables[variable].type;
  int64_t count = shape_volume(part->rank, part->count);
  if (!type->plain) TRY(pages_map(&space->scratch, count * (int64_t)sizeof(uint64_t), why));
  TRY(datafile_read_stored(file, variable, part, space, values, crc, why));
  if (type->plain) return CAIRN_OK;
  library_lock();
  stored_digest(file, type, *values, count, (uint64_t *)(void *)space->scratch.bytes);
  stored_free(file, type, *values, count);
  library_unlock();
  *values = space->scratch.bytes;
  return CAIRN_OK;
}
