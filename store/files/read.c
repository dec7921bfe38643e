/* Reads a box of a datafile's variable. */
#include "common/values.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"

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
  TRY(file->format->reader->read_unmapped(file, variable, part, space->chunk.bytes, why));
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
  stored_digest(file->types_from, type, *values, count, (uint64_t *)(void *)space->scratch.bytes);
  stored_free(file->types_from, type, *values, count);
  library_unlock();
  *values = space->scratch.bytes;
  return CAIRN_OK;
}

int datafile_check_unchanged(const datafile *file, failure *why) {
  return source_check_unchanged(&file->access->source, why);
}

bool datafile_is_cached(const datafile *file) {
  disk_file disk;
  if (disk_open(&disk, file->path, DISK_READ, &(failure){0})) return false;
  disk_expect_reads(&disk, file->path);
  bool cached = disk.direct < 0;
  disk_close(&disk);
  return cached;
}
