/* cairn split: one file into MAPL's bands or faces, or FMS's pieces. */
#include "config/scan.h"
#include "tools/frame/overwrite.h"
#include "tools/frame/progress.h"
#include "tools/writing/pieces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const invocation *call;
  input *from;
  const char *stem;
  int64_t bands;
  bool by_face;
  int layout[2], ranks[2]; /* along X and Y; 0 unless it is for FMS */
  int64_t cells[2];
} split_job;

static int read_pair(const invocation *call, const char *name, int *pair, failure *why) {
  const char *text = option_text(call, name);
  if (!text || (parse_pair(text, &pair[0], &pair[1]) && (int64_t)pair[0] * pair[1] < MANY))
    return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "--%s " QUOTED ": give two counts, as in 2,3", name, text);
}

static int read_options(split_job *cut, failure *why) {
  const invocation *call = cut->call;
  cut->by_face = option_given(call, "faces");
  TRY(option_integer(call, "bands", 1, MANY, &cut->bands, why));
  TRY(read_pair(call, "io-layout", cut->layout, why));
  memcpy(cut->ranks, cut->layout, sizeof cut->ranks);
  TRY(read_pair(call, "ranks", cut->ranks, why));
  if (cut->by_face + (cut->bands > 0) + (*cut->layout > 0) != 1)
    return FAIL(why, CAIRN_ERR_USAGE, "give one of --bands, --faces and --io-layout");
  if (*cut->ranks &&
      (!*cut->layout || cut->ranks[0] % cut->layout[0] || cut->ranks[1] % cut->layout[1]))
    return FAIL(why, CAIRN_ERR_USAGE, "--ranks needs an --io-layout that divides it");
  if (cut->by_face) cut->bands = CUBE_FACES;
  return CAIRN_OK;
}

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

static char *piece_name(const split_job *cut, int n) {
  if (cut->by_face) return mapl_face_name(cut->stem, n + 1);
  return cut->bands ? mapl_part_name(cut->stem, n) : text_format(FMS_PIECE_NAME, cut->stem, n);
}

static int write_piece(const split_job *cut, int n, const char *temporary, failure *why) {
  output_spec spec;
  spec_copy(&spec, cut->from);
  spec.quiet = n > 0;
  int code = choose_for_pieces(cut->call, cut->stem, &spec, why);
  /* MAPL would take a classic file for a binary one. */
  if (cut->bands && !option_given(cut->call, "format")) spec.header.format = &netcdf4_format;
  if (!code && !n) progress_begin(basename(cut->stem), datafile_bytes(&spec.header));
  if (!code) code = cut->bands ? cut_band(cut, n, &spec, why) : cut_domain(cut, n, &spec, why);
  if (!code) code = spec_refresh(&spec, why);
  if (!code) code = spec_repair(&spec, why);
  if (!code) code = spec_write(&spec, temporary, NULL, why);
  spec_free(&spec);
  return code;
}

static int add_piece(const split_job *cut, output *out, const char *name, failure *why) {
  const char *temporary;
  TRY(check_not_input(name, cut->from->file.path, why));
  TRY(check_not_description(cut->call, name, why));
  return output_add(out, name, &temporary, why);
}

static int write_pieces(split_job *cut, output *out, failure *why) {
  TRY(cut->bands ? check_cube(cut, why) : measure_grid(cut, why));
  int count = cut->bands ? (int)cut->bands : cut->layout[0] * cut->layout[1], code = CAIRN_OK;
  for (int n = 0; !code && n <= count - cut->by_face; n++) {
    char *name = piece_name(cut, n);
    if (n < count)
      code = add_piece(cut, out, name, why);
    else if (path_exists(name))
      code = FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s is left from a split into more pieces; remove those first", name);
    free(name);
  }
  for (int n = 0; !code && n < count; n++)
    code = write_piece(cut, n, out->entries[n].temporary, why);
  progress_end();
  return code ? code : input_verify(cut->from, why);
}

static status run(const invocation *call) {
  lone_input from = {0};
  char *stem = path_trimmed(call->operands[call->operand_count - 1]);
  split_job cut = {.call = call, .from = &from.input, .stem = stem};
  output out = {.force = option_given(call, "force")};
  failure why;
  int code = read_options(&cut, &why);
  datafile_options options = {.layout = option_text(call, "layout")};
  if (!code) code = lone_open(&from, call->operands[0], options, &why);
  if (!code) code = write_pieces(&cut, &out, &why);
  code = output_finish(&out, code, &why);
  lone_close(&from);
  free(stem);
  return code ? complain(&why) : SOUND;
}

const subcommand split_command = {
    .name = "split",
    .operands = "IN [NAME]",
    .least = 1,
    .most = 2,
    .summary = "cut a file into MAPL's bands or faces, or FMS's pieces",
    .details = "The pieces are named after NAME, or else after IN, as the model expects.",
    .options =
        (const option[]){
            {"bands", "W", "MAPL's split files NAME_0 and on, for NUM_READERS: W", NULL},
            {"faces", NULL, "MAPL's six files, one for each face", NULL},
            {"io-layout", "X,Y", "FMS's pieces NAME.0000 and on, for this io_layout", NULL},
            {"ranks", "X,Y", "FMS's layout, where several ranks share a piece", NULL},
            FORMAT_OPTION,
            COMPRESSION_OPTION,
            SELECT_OPTION,
            DROP_OPTION,
            LAYOUT_OPTION,
            FORCE_OPTION,
            {0}},
    .examples =
        (const example[]){{"gchp_restart.nc4 --bands 6", "Write gchp_restart.nc4_0 to _5."},
                          {"fv_core.res.tile1.nc INPUT/fv_core.res.tile1.nc --io-layout 2,2",
                           "Write four pieces into INPUT."},
                          {0}},
    .run = run,
};
