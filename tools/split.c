/* cairn split: one file into MAPL's bands or faces, or FMS's pieces. */
#include "config/scan.h"
#include "tools/frame/overwrite.h"
#include "tools/frame/progress.h"
#include "tools/writing/pieces.h"

#include <stdlib.h>
#include <string.h>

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

static int write_piece(const split_job *cut, int n, const char *temporary, failure *why) {
  output_spec spec;
  spec_copy(&spec, cut->from);
  spec.quiet = n > 0;
  int code = choose_for_pieces(cut->call, cut->stem, &spec, why);
  /* MAPL would take a classic file for a binary one. */
  if (cut->bands && !option_given(cut->call, "format")) spec.header.format = &netcdf4_format;
  if (!code && !n) progress_begin(basename(cut->stem), datafile_bytes(&spec.header));
  if (!code) code = spec_split(&spec, cut, n, why);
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
  TRY(split_check(cut, why));
  int count = cut->bands ? (int)cut->bands : cut->layout[0] * cut->layout[1], code = CAIRN_OK;
  for (int n = 0; !code && n <= count - cut->by_face; n++) {
    char *name = split_output_name(cut, n);
    if (n < count)
      code = add_piece(cut, out, name, why);
    else if (path_exists(name))
      code = FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s is left from a split into more pieces; remove those first", name);
    free(name);
  }
  for (int n = 0; !code && n < out->count; n++)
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
