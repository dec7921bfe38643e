#include "tools/writing/rewrite.h"

#include "config/scan.h"
#include "config/storage.h"

#include <stdlib.h>
#include <string.h>

/* ".nc" is any netCDF, so it keeps the input's kind if that is one. GEOS's binary files have no
 * suffix, but a layout that is not the input's can only be the output's. */
static format_id usual_format(const char *path, bool of_set, format_id from, bool compresses,
                              bool has_layout) {
  const char *dot = of_set ? NULL : strrchr(basename(path), '.'), *suffix = dot ? dot : ".";
  if (is_one_of(suffix, ".h5 .hdf5")) return FORMAT_HDF5;
  if (is_one_of(suffix, ".bin")) return FORMAT_BINARY;
  if (has_layout && !of_set && from != FORMAT_BINARY && !is_one_of(suffix, ".nc .nc4"))
    return FORMAT_BINARY;
  if (from == FORMAT_HDF5) return is_one_of(suffix, ".nc .nc4") ? FORMAT_NETCDF4 : from;
  bool leaves_binary = from == FORMAT_BINARY && !of_set;
  return compresses || leaves_binary || is_one_of(suffix, ".nc4") ? FORMAT_NETCDF4 : from;
}

static int usual_compression(const datafile *header) {
  int level = COMPRESSION_NONE;
  for (int v = 0; v < header->variable_count; v++)
    if (header->variables[v].compression && (!level || header->variables[v].compression > level))
      level = header->variables[v].compression;
  return level;
}

int choose_storage(const invocation *call, const char *path, const char *state, output_spec *spec,
                   failure *why) {
  const char *kind = option_text(call, "format"), *level = option_text(call, "compression");
  int format = 0, compression = 0;
  if (kind) TRY(blame(parse_format(kind, &format, why), why, "--format"));
  if (level) TRY(blame(parse_compression(level, &compression, why), why, "--compression"));
  if (!kind)
    format = usual_format(path, state, spec->base->file.format, compression,
                          option_given(call, "layout"));
  spec->storage = (storage){.format = format == FORMAT_PNETCDF ? FORMAT_CDF5 : format};
  bool contiguous = format_of(&(schema){.storage = spec->storage})->contiguous;
  spec->storage.compression = level || contiguous ? compression : usual_compression(&spec->header);
  if (contiguous && compression)
    return FAIL(why, CAIRN_ERR_USAGE, "format %s has no compression; use netcdf4 or hdf5",
                format_of(&(schema){.storage = spec->storage})->name);
  return CAIRN_OK;
}

int choose_fields(field_filter *chosen, output_spec *spec, failure *why) {
  datafile *header = &spec->header;
  enum { UNUSED, LEFT_OUT, KEPT };
  int *uses = NEW(int, header->dim_count);
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    bool kept = field_filter_has(chosen, values->name);
    spec->value_maps[v].dropped = !kept;
    for (int d = 0; d < values->dim_count; d++)
      if (kept || datafile_coordinate(header, values->dims[d]) != v)
        uses[values->dims[d]] = MAX(uses[values->dims[d]], kept ? KEPT : LEFT_OUT);
  }
  /* One that no field had stays too, since MAPL's time is such. */
  for (int d = 0; chosen->wanted.count && d < header->dim_count; d++) {
    int c = datafile_coordinate(header, d);
    if (uses[d] == LEFT_OUT)
      header->dims[d].name = NULL;
    else if (c >= 0)
      spec->value_maps[c].dropped = field_filter_drops(chosen, header->variables[c].name);
  }
  free(uses);
  return spec_refresh(spec, why);
}

int lone_open(lone_input *out, const char *path, datafile_options options, failure *why) {
  *out = (lone_input){0};
  TRY(target_find(&out->target, path, why));
  TRY(target_check_single(&out->target, why));
  return input_open(&out->input, &out->target, out->target.files, options, why);
}

void lone_close(lone_input *from) {
  input_close(&from->input);
  target_free(&from->target);
}

int choose_for_pieces(const invocation *call, const char *path, output_spec *spec, failure *why) {
  field_filter chosen = field_filter_make(call);
  int code = choose_fields(&chosen, spec, why);
  if (!code) code = field_filter_check(&chosen, spec->header.path, why);
  field_filter_free(&chosen);
  TRY(code);
  TRY(choose_storage(call, path, NULL, spec, why));
  if (spec->storage.format != FORMAT_BINARY) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "only `cairn convert` writes format binary; use netcdf4 here");
}

int64_t datafile_bytes(const datafile *file) {
  int64_t bytes = 0;
  for (int v = 0; v < file->variable_count; v++) bytes += variable_bytes(&file->variables[v]);
  return bytes;
}
