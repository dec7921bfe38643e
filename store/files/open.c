/* Opens a datafile: has it described, then maps where its values lie. */
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"
#include "store/formats/split.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void datafile_prepare_process(void) {
  /* Cairn changes only private copies, and some mounts refuse locks. */
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  /* After a failed write, HDF5 would try to close the file again at exit, and crash. */
  H5dont_atexit();
}

/* netCDF-C may show a variable longer than HDF5 stores it, or in a type that it converts to. */
static bool lies_as_described(const datafile *file, void *reader, const datafile_variable *values) {
  stored_variable found = {0};
  int code = file->format->reader->describe(reader, values->name, &found, &(failure){0});
  free(found.locations);
  return !code && found.found && found.plain_type && found.type == values->type.type &&
         found.rank == values->rank &&
         !memcmp(found.shape, values->shape, values->rank * sizeof(int64_t));
}

/* With a reader, only the variables that it confirms are mapped. */
static int map_variables(datafile *file, void *reader, failure *why) {
  source *mapped = &file->access->source;
  source_free(mapped);
  source_start(mapped, file->path);
  for (int v = 0; v < file->variable_count; v++) {
    const datafile_variable *values = &file->variables[v];
    variable_route *route = &file->access->routes[v];
    bool maps =
        values->summable && !route->implied && (!reader || lies_as_described(file, reader, values));
    route->field = maps ? mapped->field_count : -1;
    if (maps) source_add(mapped, values->name, values->type.type, values->rank, values->shape);
  }
  return source_map_added(mapped, file->layout, why);
}

static int map_values(datafile *file, const disk_file *disk, failure *why) {
  const format_reader *kind = file->format->reader;
  if (file->access->source.path) return CAIRN_OK; /* it was mapped as it was described */
  int code = map_variables(file, NULL, why);
  /* Where a library can read what is not mapped, a second try leaves the misfits to it. */
  if (code != CAIRN_ERR_MISMATCH || file->piece_count || !kind->read) return code;
  void *reader;
  code = in_file(file->path, kind->open(disk, NULL, &reader, why), why);
  if (!code) code = map_variables(file, reader, why);
  kind->close(reader);
  return code;
}

/* A compressed chunk is inflated whole, so the boxes follow the chunks. */
static void take_storage(datafile_variable *values, const stored_field *stored) {
  bool filtered = false;
  int64_t chunk_bytes = 0; /* what is not chunked has no size of its own */
  for (int64_t n = 0; n < stored->location_count; n++) {
    chunk_bytes += stored->locations[n].size;
    filtered |= stored->locations[n].filters != 0;
  }
  if (stored->location_count || !variable_bytes(values))
    values->stored_bytes = chunk_bytes ? chunk_bytes : variable_bytes(values);
  if (filtered || !stored->location_count)
    choose_box_shape(values->rank, values->shape, stored->chunk, values->type.size,
                     values->box_shape);
}

static void take_listed_checksums(datafile *file, const listed_file *listed) {
  for (int n = 0; n < listed->field_count; n++) {
    int v = datafile_find(file, listed->fields[n].name);
    if (v < 0) continue;
    file->variables[v].has_crc = true;
    file->variables[v].mislabelled = false;
    file->variables[v].crc = listed->fields[n].crc;
  }
}

static void prepare_reads(datafile *file, int64_t memory) {
  datafile_access *access = file->access;
  bool needs_library = file->types_from != NULL;
  for (int v = 0; v < file->variable_count; v++) {
    int f = access->routes[v].field;
    if (f >= 0) take_storage(&file->variables[v], &access->source.fields[f]);
    file->variables[v].unwritten =
        f >= 0 && !file->piece_count && access->source.fields[f].unwritten;
    needs_library |= f < 0;
  }
  /* netCDF-C holds tens of KiB for each variable, and a join may open a thousand files. */
  if (!needs_library) {
    netcdf_release(file);
    disk_close(&access->disk);
  }
  access->source.sums_all = true;
  source_open(&access->source, memory);
}

static int describe(datafile *file, disk_file *disk, datafile_options options, failure *why) {
  const format_reader *kind;
  char *first = split_find_piece(file->path, 0);
  int code = disk_open(disk, first ? first : file->path, DISK_READ, why);
  free(first);
  TRY(code);
  if (!disk->size) return FAIL(why, CAIRN_ERR_DAMAGED, "the file is empty; use a whole copy");
  TRY(format_identify(disk, &kind, why));
  return kind->describe_file(file, &options, why);
}

static void measure_pieces(datafile *file) {
  for (char *piece; (piece = split_find_piece(file->path, file->piece_count)); free(piece)) {
    struct stat status;
    if (!stat(piece, &status)) file->size += status.st_size;
    file->piece_count++;
  }
}

/* One piece of split output has the checksums of the whole, and the chunks of one writer. It would
 * pass for damaged, and sealing it would make it so. */
static int refuse_lone_piece(const datafile *file, failure *why) {
  bool lacks_chunks = false;
  for (int v = 0; v < file->variable_count; v++)
    lacks_chunks |= file->variables[v].has_crc && file->variables[v].stored_bytes < 0;
  char *real = lacks_chunks && !file->piece_count ? realpath(file->path, NULL) : NULL;
  if (!real) return CAIRN_OK;
  char *whole = path_parent(real);
  int code = path_is_split(whole)
                 ? FAIL(why, CAIRN_ERR_USAGE, "%s is one piece of split output; name the whole, %s",
                        file->path, whole)
                 : CAIRN_OK;
  free(whole);
  free(real);
  return code;
}

int datafile_open(datafile *out, const char *path, datafile_options options, failure *why) {
  *out = (datafile){.access = NEW(datafile_access, 1)};
  out->path = datafile_keep(out, text_copy(path));
  out->access->cached = -1;
  measure_pieces(out);
  disk_file *disk = &out->access->disk;
  TRY(in_file(path, describe(out, disk, options, why), why));
  TRY(map_values(out, disk, why));
  if (!out->piece_count) out->size = disk->size;
  if (options.listed) take_listed_checksums(out, options.listed);
  prepare_reads(out, CHUNK_MEMORY / (1 + options.others));
  return refuse_lone_piece(out, why);
}

void datafile_close(datafile *file) {
  datafile_access *access = file->access;
  if (access) {
    netcdf_release(file);
    disk_close(&access->disk);
    source_free(&access->source);
    schema_free(&access->layout);
    free(access->group_ids);
    free(access->routes);
    free(access);
  }
  datafile_free(file);
}

bool path_takes_layout(const char *path) {
  disk_file disk;
  const format_reader *kind;
  failure why;
  bool known = !disk_open(&disk, path, DISK_READ, &why) && !format_identify(&disk, &kind, &why);
  disk_close(&disk);
  return known && !kind->self_describing;
}
