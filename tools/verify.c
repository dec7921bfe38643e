/* cairn verify: names each damaged file and field. */
#include "server/store/split.h"
#include "tools/tally.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* listed is NULL for a lone file. */
static status verify_values(const char *path, const listed_file *listed) {
  tally sums;
  failure why;
  status outcome = SOUND;
  if (tally_file(&sums, path, listed, &why)) {
    outcome = complain(&why);
  } else if (tally_compare(&sums, listed, "fails its checksum")) {
    outcome = DAMAGED;
  } else {
    int checked = listed ? listed->field_count : 0;
    for (int f = 0; !listed && f < sums.schema.field_count; f++)
      checked += sums.source.fields[f].has_crc;
    if (checked || !sums.schema.field_count)
      printf("%s: ok, %d of %d fields have checksums\n", path, checked, sums.schema.field_count);
    else
      printf("%s: readable, but it has no checksums; `cairn seal` adds them\n", path);
  }
  tally_free(&sums);
  return outcome;
}

static status verify_member(const char *set, const listed_file *file) {
  failure why;
  if (set_check_file(set, file, &why)) {
    printf("%s\n", why.message);
    return DAMAGED;
  }
  if (!file->field_count) return SOUND; /* a later piece, whose values go with the first */
  char *path = listed_file_path(file, set);
  status outcome = verify_values(path, file);
  free(path);
  return outcome;
}

static status verify_target(const char *path) {
  target found;
  failure why;
  int code = target_find(&found, path, &why);
  status worst = code ? complain(&why) : found.set ? SOUND : verify_values(path, NULL);
  for (int n = 0; !code && found.set && n < found.manifest.file_count; n++) {
    const listed_file *file = &found.manifest.files[n];
    status outcome = target_has(&found, file) ? verify_member(found.set, file) : SOUND;
    worst = MAX(worst, outcome);
  }
  target_free(&found);
  return worst;
}

static status verify_directory(const char *path) {
  set_list sets;
  failure why;
  if (sets_list(&sets, path, &why)) return complain(&why);
  if (!sets.count) say("%s holds no " MANIFEST_NAME " and no set; check the path", path);
  status worst = sets.count ? SOUND : TROUBLE;
  for (int n = sets.count - 1; n >= 0; n--) {
    bool listed = path_is_set(sets.entries[n].path);
    if (!listed) printf("%s: " MANIFEST_NAME " is missing\n", sets.entries[n].path);
    status outcome = listed ? verify_target(sets.entries[n].path) : DAMAGED;
    worst = MAX(worst, outcome);
  }
  sets_free(&sets);
  return worst;
}

static status verify(const char *path) {
  struct stat kind;
  bool is_directory = !stat(path, &kind) && S_ISDIR(kind.st_mode);
  return is_directory && !path_is_set(path) && !path_is_split(path) ? verify_directory(path)
                                                                    : verify_target(path);
}

static status run(const invocation *call) {
  status worst = SOUND;
  for (int n = 0; n < call->operand_count; n++) worst = worse(worst, verify(call->operands[n]));
  return worst;
}

const subcommand verify_command = {
    .name = "verify",
    .operands = "PATH...",
    .least = 1,
    .most = MANY,
    .summary = "check a file, a set or a directory of sets",
    .options = (const option[]){{0}},
    .examples = (const example[]){{"checkpoints", "Check every set."}, {0}},
    .run = run,
};
