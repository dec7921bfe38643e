/* cairn join: MAPL's bands or faces, or FMS's pieces, into one file. */
#include "config/scan.h"
#include "store/formats/split.h"
#include "tools/frame/overwrite.h"
#include "tools/frame/progress.h"
#include "tools/writing/pieces.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int open_pieces(const word_list *paths, piece_set *all, failure *why) {
  struct rlimit files; /* every piece stays open */
  if (!getrlimit(RLIMIT_NOFILE, &files))
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  int code = CAIRN_OK;
  all->pieces = NEW(file_piece, paths->count);
  for (; !code && all->count < paths->count; all->count++)
    code = lone_open(&all->pieces[all->count].from, paths->items[all->count],
                     (datafile_options){.others = paths->count - 1}, why);
  return code;
}

static size_t length_before_number(const char *path) {
  size_t length = strlen(path);
  while (length && strchr(DIGITS, path[length - 1])) length--;
  return length;
}

/* After a pattern such as NAME.*, a forgotten output would be the last piece. */
static int check_output_is_given(const invocation *call, failure *why) {
  const char *first = call->operands[0], *last = call->operands[call->operand_count - 1];
  size_t length = length_before_number(first);
  if (call->operand_count == 2 || length != length_before_number(last) || !first[length] ||
      !last[length] || strncmp(first, last, length) != 0)
    return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE, "%s is named as a piece; give the pieces, and then the output",
              last);
}

/* Cairn's own split output may be replaced by the one file that it stands for. */
static int check_output(const invocation *call, const word_list *pieces, failure *why) {
  const char *path = call->operands[call->operand_count - 1];
  TRY(check_output_is_given(call, why));
  TRY(check_not_description(call, path, why));
  if (pieces->count == 1 && path_is_split(*pieces->items))
    return check_not_within(path, *pieces->items, why);
  for (int n = 0; n < pieces->count; n++) TRY(check_not_input(path, pieces->items[n], why));
  return CAIRN_OK;
}

static status run(const invocation *call) {
  output out = {.force = option_given(call, "force")};
  piece_set all = {0};
  output_spec spec = {0};
  const char *temporary = NULL;
  failure why;
  word_list paths;
  int code = pieces_find(call->operands, call->operand_count - 1, &paths, &why);
  if (!code) code = check_output(call, &paths, &why);
  if (!code) code = output_add(&out, call->operands[call->operand_count - 1], &temporary, &why);
  if (!code) code = open_pieces(&paths, &all, &why);
  if (!code) code = spec_join(&spec, &all, call, &why);
  if (!code) code = spec_repair(&spec, &why);
  if (!code) progress_begin(basename(temporary), datafile_bytes(&spec.header));
  if (!code) code = spec_write(&spec, temporary, NULL, &why);
  progress_end();
  for (int n = 0; !code && n < all.count; n++) code = input_verify(&all.pieces[n].from.input, &why);
  code = output_finish(&out, code, &why);
  word_list_free(&paths);
  spec_free(&spec);
  for (int n = 0; n < all.count; n++) {
    lone_close(&all.pieces[n].from);
    free(all.pieces[n].ranges);
  }
  free(all.pieces);
  free(all.lengths);
  return code ? complain(&why) : SOUND;
}

const subcommand join_command = {
    .name = "join",
    .operands = "PIECE... OUT",
    .least = 2,
    .most = MANY,
    .summary = "make one file of MAPL's bands or faces, or of FMS's pieces",
    .details = "Give the pieces in any order, or just the name that they are named after.",
    .options =
        (const option[]){{"allow-missing", NULL,
                          "give FMS's masked pieces, which have no file, 0 or the fill value",
                          NULL},
                         FORMAT_OPTION,
                         COMPRESSION_OPTION,
                         SELECT_OPTION,
                         DROP_OPTION,
                         FORCE_OPTION,
                         {0}},
    .examples = (const example[]){{"gcchem_internal_checkpoint gchp_restart.nc4",
                                   "Join gcchem_internal_checkpoint_0, _1 and so on."},
                                  {"RESTART/MOM.res.nc.* MOM.res.nc --compression fast",
                                   "Join FMS's pieces, and compress them."},
                                  {0}},
    .run = run,
};
