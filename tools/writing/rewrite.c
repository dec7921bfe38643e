#include "tools/writing/rewrite.h"

#include "config/scan.h"
#include "config/storage.h"

#include <stdlib.h>
#include <string.h>

/* ".nc" is any netCDF, so it keeps the input's kind if that is one. GEOS's binary files have no
 * suffix, but a layout that is not the input's can only be the output's. */
static const format *usual_format(const char *path, bool of_set, const format *from,
                                  bool compresses, bool has_layout) {
  const char *dot = of_set ? NULL : strrchr(basename(path), '.'), *suffix = dot ? dot : ".";
  bool names_netcdf = is_one_of(suffix, ".nc .nc4");
  if (is_one_of(suffix, ".h5 .hdf5")) return &hdf5_format;
  if (is_one_of(suffix, ".bin")) return &binary_format;
  if (has_layout && !of_set && !format_takes_layout(from) && !names_netcdf) return &binary_format;
  bool cannot_stay =
      (compresses && !from->data->compresses) || (format_takes_layout(from) && !of_set);
  bool is_misnamed =
      is_one_of(suffix, ".nc4") || (names_netcdf && strcmp(from->suffix, ".nc") != 0);
  return cannot_stay || is_misnamed ? &netcdf4_format : from;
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
  const char *name = option_text(call, "format"), *level = option_text(call, "compression");
  int id = 0, compression = 0;
  if (name) TRY(blame(parse_format(name, &id, why), why, "--format"));
  if (level) TRY(blame(parse_compression(level, &compression, why), why, "--compression"));
  const format *kind = name ? FORMATS[id]
                            : usual_format(path, state, spec->base->file.format, compression,
                                           option_given(call, "layout"));
  spec->header.format = kind;
  spec->header.compression =
      level || !kind->data->compresses ? compression : usual_compression(&spec->header);
  if (!compression || kind->data->compresses) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "format %s has no compression; use netcdf4 or hdf5",
              kind->name);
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

int choose_for_pieces(const invocation *call, const char *path, output_spec *spec, failure *why) {
  field_filter chosen = field_filter_make(call);
  int code = choose_fields(&chosen, spec, why);
  if (!code) code = field_filter_check(&chosen, spec->header.path, why);
  field_filter_free(&chosen);
  TRY(code);
  TRY(choose_storage(call, path, NULL, spec, why));
  if (!format_takes_layout(spec->header.format)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "only `cairn convert` writes format binary; use netcdf4 here");
}
