/* Narrows a spec to one of MAPL's bands or faces, or to one of FMS's pieces. */
#include "config/scan.h"
#include "tools/writing/pieces.h"

#include <inttypes.h>
#include <stdlib.h>

/* Leaves only a range of a dimension. */
static int narrow(output_spec *spec, int dim, index_range kept, failure *why) {
  spec->header.dims[dim].length = kept.count;
  for (int v = 0, axis; v < spec->header.variable_count; v++) {
    TRY(in_file(spec->header.path, variable_axis(&spec->header.variables[v], dim, &axis, why),
                why));
    if (axis < 0) continue;
    spec->value_maps[v].boxes->origin[axis] = kept.start;
    spec->value_maps[v].boxes->region.count[axis] = kept.count;
  }
  return CAIRN_OK;
}

/* ---- MAPL ---- */

static int check_cube(const split_job *cut, failure *why) {
  const datafile *file = &cut->from->file;
  int64_t rows = datafile_length(file, "lat");
  if (!has_stacked_faces(file))
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: MAPL splits only a cube whose \"lat\" is six times its \"lon\"; for one with "
                "\"nf\", first use `cairn convert --cube stacked`",
                file->path);
  if (rows % cut->bands == 0) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s: its %" PRId64 " rows do not make %" PRId64 " equal bands; change --bands",
              file->path, rows, cut->bands);
}

/* Each face's file numbers its rows as the whole cube does; each band's starts again at 1. */
static int cut_band(const split_job *cut, int n, output_spec *spec, failure *why) {
  datafile *header = &spec->header;
  int lat = datafile_find_dim(header, "lat"), c = lat < 0 ? -1 : datafile_coordinate(header, lat);
  if (lat < 0)
    return FAIL(why, CAIRN_ERR_USAGE, "%s: no field that is selected has rows", header->path);
  int64_t rows = header->dims[lat].length / cut->bands;
  TRY(narrow(spec, lat, (index_range){n * rows, rows}, why));
  if (!cut->by_face && c >= 0 && input_counts(cut->from, spec->value_maps[c].boxes->variable, 1, 1))
    spec->value_maps[c].count = 0;
  attribute_put(header, &header->groups->attributes, cut->by_face ? FACE_ATTRIBUTE : BAND_ATTRIBUTE,
                CAIRN_I32, 1, &(int32_t){n + cut->by_face});
  return CAIRN_OK;
}

/* ---- FMS ---- */

/* 0 for X, 1 for Y, or -1. */
static int direction_of(const datafile *file, int dim) {
  int c = file->dims[dim].name ? datafile_coordinate(file, dim) : -1;
  if (c < 0) return -1;
  const char *text = attribute_text(&file->variables[c].attributes, "cartesian_axis");
  if (!text) text = attribute_text(&file->variables[c].attributes, "axis");
  return text && is_one_of(text, "X Y") ? is_one_of(text, "Y") : -1;
}

/* The shortest axis in a direction has the cells, and one that is 1 longer has their edges. */
static int measure_grid(split_job *cut, failure *why) {
  const datafile *file = &cut->from->file;
  for (int d = 0, way; d < file->dim_count; d++)
    if ((way = direction_of(file, d)) >= 0 &&
        (!cut->cells[way] || file->dims[d].length < cut->cells[way]))
      cut->cells[way] = file->dims[d].length;
  if (!cut->cells[0] || !cut->cells[1])
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: no coordinate has a \"cartesian_axis\" or \"axis\" of \"%s\"; FMS keeps such "
                "a file whole",
                file->path, cut->cells[0] ? "Y" : "X");
  for (int d = 0, way; d < file->dim_count; d++) {
    if ((way = direction_of(file, d)) < 0) continue;
    if (attribute_find(&file->variables[datafile_coordinate(file, d)].attributes, RANGE_ATTRIBUTE))
      return FAIL(why, CAIRN_ERR_MISMATCH, "%s is itself a piece; join the pieces first",
                  file->path);
    if (file->dims[d].length > cut->cells[way] + 1 || file->dims[d].length > INT32_MAX)
      return FAIL(
          why, CAIRN_ERR_MISMATCH,
          "%s: the axis \"%s\" is of another grid than the rest; split a file with one grid",
          file->path, file->dims[d].name);
    if (cut->ranks[way] > cut->cells[way])
      return FAIL(why, CAIRN_ERR_USAGE,
                  "%s: \"%s\" is too short for %d pieces or ranks; give fewer", file->path,
                  file->dims[d].name, cut->ranks[way]);
  }
  return CAIRN_OK;
}

/* A piece holds the cells of a run of ranks, which FMS shares out as MAPL does. */
static index_range cells_of(const split_job *cut, int way, int place) {
  int *widths = NEW(int, cut->ranks[way]), each = cut->ranks[way] / cut->layout[way];
  cube_split((int)cut->cells[way], cut->ranks[way], widths);
  index_range out = {0};
  for (int r = 0; r < (place + 1) * each; r++)
    *(r < place * each ? &out.start : &out.count) += widths[r];
  free(widths);
  return out;
}

static int cut_domain(const split_job *cut, int n, output_spec *spec, failure *why) {
  datafile *header = &spec->header;
  const datafile *file = &cut->from->file;
  for (int d = 0, way; d < header->dim_count; d++) {
    if (!header->dims[d].name || (way = direction_of(file, d)) < 0) continue;
    int c = datafile_coordinate(header, d);
    if (c < 0)
      return FAIL(why, CAIRN_ERR_USAGE, "%s: a piece needs the axis \"%s\"; do not drop it",
                  file->path, header->dims[d].name);
    index_range kept = cells_of(cut, way, way ? n / cut->layout[0] : n % cut->layout[0]);
    kept.count += file->dims[d].length - cut->cells[way]; /* both neighbours have an edge */
    int32_t range[] = {1, file->dims[d].length, kept.start + 1, kept.start + kept.count};
    attribute_put(header, &header->variables[c].attributes, RANGE_ATTRIBUTE, CAIRN_I32, 4, range);
    TRY(narrow(spec, d, kept, why));
  }
  attribute_put(header, &header->groups->attributes, COUNT_ATTRIBUTE, CAIRN_I32, 1,
                &(int32_t){cut->layout[0] * cut->layout[1]});
  return CAIRN_OK;
}

/* ---- Both ---- */

int split_check(split_job *cut, failure *why) {
  return cut->bands ? check_cube(cut, why) : measure_grid(cut, why);
}

int spec_split(output_spec *spec, const split_job *cut, int n, failure *why) {
  TRY(cut->bands ? cut_band(cut, n, spec, why) : cut_domain(cut, n, spec, why));
  return spec_refresh(spec, why);
}

char *split_output_name(const split_job *cut, int n) {
  if (cut->by_face) return mapl_face_name(cut->stem, n + 1);
  return cut->bands ? mapl_part_name(cut->stem, n) : text_format(FMS_PIECE_NAME, cut->stem, n);
}
