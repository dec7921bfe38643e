/* Opens a datafile: has it described, then maps where its values lie. */
#include "store/formats/split.h"
#include "tools/reading/dataset_parts.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Only lengths matter to the map, so a dimension is named by its length. */
void add_to_map(schema *state, const datafile_variable *values) {
  field added = {.name = text_copy(values->name), .type = values->type.type, .rank = values->rank};
  for (int d = 0; d < values->rank; d++) {
    shape_text name = shape_format(1, &values->shape[d], "/");
    if (names_find(&state->dim_names, name.text) < 0)
      schema_add_dim(state, &(dim){text_copy(name.text), values->shape[d], 0, 1, {0}});
    added.dims[d] = names_find(&state->dim_names, name.text);
    added.shape[d] = values->shape[d];
  }
  schema_add_field(state, &added);
}

/* netCDF-C may show a variable longer than its datafile is, or in a type that it converts to. */
static bool lies_as_described(void *reader, const datafile_variable *values) {
  stored_variable found = {0};
  int code = hdf5_reader.describe(reader, values->name, &found, &(failure){0});
  free(found.locations);
  return !code && found.found && found.plain_type && found.type == values->type.type &&
         found.rank == values->rank &&
         !memcmp(found.shape, values->shape, values->rank * sizeof(int64_t));
}

/* With a reader, only the variables that it confirms are mapped. */
static int map_variables(datafile *file, void *reader, failure *why) {
  datafile_access *access = file->access;
  source_free(&access->source);
  schema_free(&access->schema);
  access->schema = (schema){0};
  for (int v = 0; v < file->variable_count; v++) {
    const datafile_variable *values = &file->variables[v];
    bool mapped = values->summable && (!reader || lies_as_described(reader, values));
    access->routes[v].field = mapped ? access->schema.field_count : -1;
    if (mapped) add_to_map(&access->schema, values);
  }
  return source_map(&access->source, file->path, &access->schema, NULL, false, why);
}

static int map_values(datafile *file, const disk_file *disk, failure *why) {
  datafile_access *access = file->access;
  if (access->source.schema) return CAIRN_OK; /* it was mapped at a glance */
  if (file->format == FORMAT_BINARY)
    return source_map(&access->source, file->path, &access->schema, &access->schema, false, why);
  int code = map_variables(file, NULL, why);
  if (code != CAIRN_ERR_MISMATCH || file->piece_count || file->format > FORMAT_HDF5) return code;
  void *reader;
  code = in_file(file->path, hdf5_reader.open(disk, NULL, &reader, why), why);
  if (!code) code = map_variables(file, reader, why);
  hdf5_reader.close(reader);
  return code;
}

/* A compressed chunk is inflated whole, so the pieces follow the chunks. */
static void take_storage(datafile_variable *values, const stored_field *stored) {
  bool filtered = false;
  int64_t chunk_bytes = 0; /* what is contiguous has no size of its own */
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
  bool needs_library = access->has_user_types;
  for (int v = 0; v < file->variable_count; v++) {
    int f = access->routes[v].field;
    if (f >= 0) take_storage(&file->variables[v], &access->source.fields[f]);
    file->variables[v].unwritten =
        f >= 0 && !file->piece_count && access->source.fields[f].unwritten;
    needs_library |= f < 0;
  }
  /* It holds tens of KiB for each variable, and a join may open a thousand files. */
  if (!needs_library && access->in_netcdf) {
    nc_close(access->group_ids[0]);
    access->in_netcdf = false;
  }
  if (!needs_library) disk_close(&access->disk);
  access->source.sums_all = true;
  source_open(&access->source, memory);
}

static int describe_hdf5(datafile *file, const disk_file *disk, bool values_only, failure *why) {
  if (values_only && !file->piece_count && hdf5_fast_open(file, disk)) return CAIRN_OK;
  TRY(hdf5_precheck(disk, why));
  if (netcdf_describe(file, disk, why)) return hdf5_explain(disk, why);
  return hdf5_describe_rest(file, disk, why);
}

static int describe(datafile *file, disk_file *disk, datafile_options options, failure *why) {
  const format_reader *kind;
  char *first = split_find_piece(file->path, 0);
  int code = disk_open(disk, first ? first : file->path, DISK_READ, why);
  free(first);
  TRY(code);
  if (!disk->size) return FAIL(why, CAIRN_ERR_DAMAGED, "the file is empty; use a whole copy");
  TRY(format_identify(disk, &kind, why));
  if (kind->needs_layout) return binary_describe(file, disk, options, why);
  TRY(library_check_memory(0, why));
  TRY(kind == &hdf5_reader ? describe_hdf5(file, disk, options.values_only, why)
                           : netcdf_describe(file, disk, why));
  return check_not_shortened(disk, why);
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
    schema_free(&access->schema);
    free(access->routes);
    free(access);
  }
  while (file->kept_count) free(file->kept[--file->kept_count]);
  free(file->kept);
  free(file->groups);
  free(file->dims);
  free(file->variables);
  names_free(&file->variable_names);
  *file = (datafile){0};
}
