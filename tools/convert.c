/* cairn convert: a file or a set, in another format and with the edits that are asked for. */
#include "config/scan.h"
#include "tools/frame/overwrite.h"
#include "tools/frame/progress.h"
#include "tools/writing/rewrite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { AS_IT_IS = -1, TO_FACES, TO_ROWS };

/* An edit must find something to change, though in a set not in every file. */
typedef struct {
  const invocation *call;
  target from;
  field_filter chosen;
  word_list flips, renames;
  int64_t precision, cube;
  bool *flipped, *renamed, levels_flipped, reshaped;
} conversion;

static int choose_option(const invocation *call, const char *name, const choice *choices,
                         const char *remedy, int64_t *value, failure *why) {
  const char *text = option_text(call, name);
  *value = AS_IT_IS;
  if (!text || !choose(text, choices, name, value, why)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "--%s " QUOTED ": give %s", name, text, remedy);
}

static int read_options(conversion *job, failure *why) {
  static const choice precisions[] = {{"float32", CAIRN_F32}, {"single", CAIRN_F32},
                                      {"float", CAIRN_F32},   {"float64", CAIRN_F64},
                                      {"double", CAIRN_F64},  {0}};
  static const choice cubes[] = {{"faces", TO_FACES}, {"stacked", TO_ROWS}, {0}};
  const invocation *call = job->call;
  job->chosen = field_filter_make(call);
  job->flips = option_words(call, "flip");
  job->renames = option_words(call, "rename");
  job->flipped = NEW(bool, job->flips.count);
  job->renamed = NEW(bool, job->renames.count);
  if (option_given(call, "flip-levels") && job->flips.count)
    return FAIL(why, CAIRN_ERR_USAGE, "give --flip-levels or --flip, not both");
  if (option_given(call, "header") && option_given(call, "no-header"))
    return FAIL(why, CAIRN_ERR_USAGE, "give --header or --no-header, not both");
  TRY(choose_option(call, "precision", precisions, "float32 or float64", &job->precision, why));
  return choose_option(call, "cube", cubes, "faces or stacked", &job->cube, why);
}

static int edit(conversion *job, output_spec *spec, failure *why) {
  TRY(choose_fields(&job->chosen, spec, why));
  if (job->cube == TO_FACES) TRY(spec_separate_faces(spec, &job->reshaped, why));
  if (job->cube == TO_ROWS) TRY(spec_stack_faces(spec, &job->reshaped, why));
  if (option_given(job->call, "flip-levels"))
    TRY(spec_flip_levels(spec, &job->levels_flipped, why));
  for (int n = 0; n < job->flips.count; n++)
    TRY(spec_flip(spec, job->flips.items[n], &job->flipped[n], why));
  if (job->precision != AS_IT_IS) TRY(spec_set_precision(spec, job->precision, why));
  return spec_rename(spec, &job->renames, job->renamed, why);
}

static int check_edits(const conversion *job, failure *why) {
  const char *path = job->call->operands[0];
  TRY(field_filter_check(&job->chosen, path, why));
  for (int n = 0; n < job->renames.count; n++)
    if (!job->renamed[n]) return refuse_field(path, strtok(job->renames.items[n], "="), why);
  for (int n = 0; n < job->flips.count; n++)
    if (!job->flipped[n])
      return FAIL(why, CAIRN_ERR_USAGE, "%s has no dimension \"%s\"; `cairn inspect` lists them",
                  path, job->flips.items[n]);
  if (option_given(job->call, "flip-levels") && !job->levels_flipped)
    return FAIL(why, CAIRN_ERR_USAGE, "%s has no dimension marked as levels; name it with --flip",
                path);
  if (job->cube == AS_IT_IS || job->reshaped) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "%s has no cube with %s; leave --cube out", path,
              job->cube == TO_FACES ? "\"lat\" six times as long as \"lon\""
                                    : "the dimensions \"nf\" (6), \"Ydim\" and \"Xdim\"");
}

static int fit_format(const conversion *job, const char *state, output_spec *spec, failure *why) {
  const invocation *call = job->call;
  binary_options options = {state ? NULL : option_text(call, "layout"),
                            option_given(call, "header"), option_given(call, "no-header"),
                            option_given(call, "drop-attributes")};
  TRY(choose_storage(call, call->operands[1], state, spec, why));
  bool binary = format_takes_layout(spec->header.format);
  if ((options.header || options.no_header) && (!binary || state))
    return FAIL(why, CAIRN_ERR_USAGE, "only a lone binary file has a header to choose");
  if (options.drop_attributes && !binary)
    return FAIL(why, CAIRN_ERR_USAGE, "--drop-attributes is for format binary; leave it out");
  if (!binary) return spec_repair(spec, why);
  TRY(datafile_check_format(&spec->header, why));
  if (!state && !options.layout)
    return FAIL(why, CAIRN_ERR_USAGE,
                "format binary cannot hold the names and shapes of fields; give its --layout");
  return spec_lay_out(spec, options, why);
}

/* Without a listing, the temporary file is the file. With one, it is the set's directory. */
static int write_target_file(conversion *job, const target_file *file, output_spec *spec,
                             const char *temporary, manifest *listing, failure *why) {
  const char *state = listing ? file->listed->state : NULL;
  TRY(edit(job, spec, why));
  if (file == &job->from.files[job->from.count - 1]) TRY(check_edits(job, why));
  TRY(fit_format(job, state, spec, why));
  progress_begin(basename(file->path), datafile_bytes(&spec->header));
  if (!listing) return spec_write(spec, temporary, NULL, why);
  TRY(in_file(job->from.set, name_check("state", state, why), why));
  listed_file *listed = APPEND(listing->files, listing->file_count);
  listed->state = text_copy(state);
  listed->name = text_format("%s%s", state, spec->header.format->suffix);
  char *path = path_join(temporary, listed->name);
  int code = spec_write(spec, path, listed, why);
  free(path);
  return code;
}

static int convert_target_file(conversion *job, const target_file *file, const char *temporary,
                               manifest *listing, failure *why) {
  input from;
  output_spec spec = {0};
  datafile_options options = {.layout = option_text(job->call, "layout")};
  int code = input_open(&from, &job->from, file, options, why);
  if (!code) spec_copy(&spec, &from);
  if (!code) code = write_target_file(job, file, &spec, temporary, listing, why);
  if (!code) code = input_verify(&from, why);
  progress_end();
  spec_free(&spec);
  input_close(&from);
  return code;
}

static int convert_set(conversion *job, const char *temporary, failure *why) {
  const manifest *old = &job->from.manifest;
  const char *suffix = strrchr(basename(temporary), '.');
  if (suffix && job->from.count && is_one_of(suffix, ".nc .nc4 .h5 .hdf5 .bin"))
    return FAIL(why, CAIRN_ERR_USAGE,
                "%s is a set, and becomes a directory; name that without \"%s\", or for one file, "
                "convert one state's, such as %s",
                job->from.set, suffix, job->from.files->path);
  /* It is the user's work, so no job may prune it. */
  manifest listing = {
      .run = old->run, .clock = old->clock, .permanent = old->permanent, .edited = true};
  int code = mkdir(temporary, 0777) ? FAIL_ERRNO(why, "%s: cannot create", temporary) : CAIRN_OK;
  for (int n = 0; !code && n < job->from.count; n++)
    code = convert_target_file(job, &job->from.files[n], temporary, &listing, why);
  char *path = path_join(temporary, MANIFEST_NAME);
  if (!code) code = in_file(path, manifest_store(&listing, path, why), why);
  free(path);
  manifest_free(&listing);
  return code;
}

/* A file may replace itself, since it is then the same restart in another form. */
static int check_output(const conversion *job, failure *why) {
  const char *path = job->call->operands[1];
  if (job->from.whole && path_exists(path))
    return FAIL(why, CAIRN_ERR_CONFLICT,
                "%s exists, and a set replaces nothing; choose another path", path);
  for (int n = 0; n < job->from.count; n++)
    TRY(check_not_within(path, job->from.files[n].path, why));
  return check_not_description(job->call, path, why);
}

static status run(const invocation *call) {
  conversion job = {.call = call};
  output out = {.force = option_given(call, "force")};
  const char *temporary = NULL;
  failure why;
  int code = read_options(&job, &why);
  if (!code) code = target_find(&job.from, call->operands[0], &why);
  if (!code) code = check_output(&job, &why);
  if (!code) code = output_add(&out, call->operands[1], &temporary, &why);
  if (!code)
    code = job.from.whole ? convert_set(&job, temporary, &why)
                          : convert_target_file(&job, job.from.files, temporary, NULL, &why);
  code = output_finish(&out, code, &why);
  target_free(&job.from);
  field_filter_free(&job.chosen);
  word_list_free(&job.flips);
  word_list_free(&job.renames);
  free(job.flipped);
  free(job.renamed);
  return code ? complain(&why) : SOUND;
}

const subcommand convert_command = {
    .name = "convert",
    .operands = "IN OUT",
    .least = 2,
    .most = 2,
    .summary = "write a file or a set in another format, or with edits",
    .details =
        "Everything is kept, and what the format cannot hold is refused by name. The input's "
        "checksums are checked on the way, and the output gets its own.",
    .options =
        (const option[]){
            FORMAT_OPTION,
            COMPRESSION_OPTION,
            SELECT_OPTION,
            DROP_OPTION,
            {"rename", "OLD=NEW", "rename a field or a dimension; may be a list", NULL},
            {"precision", "P", "store real fields as float32 or float64", "float32 float64"},
            {"flip-levels", NULL, "reverse the order of the levels", NULL},
            {"flip", "DIMS", "reverse every field along these dimensions", NULL},
            {"cube", "SHAPE", "faces for (nf, Ydim, Xdim), or stacked for (lat, lon)",
             "faces stacked"},
            LAYOUT_OPTION,
            {"header", NULL, "start a binary file with GEOS's date and grid", NULL},
            {"no-header", NULL, "leave that header out, even if the input had one", NULL},
            {"drop-attributes", NULL, "accept that a binary file loses attributes", NULL},
            FORCE_OPTION,
            {0}},
    .examples =
        (const example[]){
            {"restart.nc small.nc --compression fast", "Compress a restart."},
            {"checkpoints/latest archive/day30 --compression 6", "Compress a set for the archive."},
            {"fvcore_internal_rst fvcore.nc4 --layout fv.yaml", "Turn GEOS binary into netCDF-4."},
            {"gchp.nc4 o3.nc4 --select 'SPC_O3*' --precision float32 --cube faces",
             "Take some fields, in the shape of History output."},
            {0}},
    .run = run,
};
