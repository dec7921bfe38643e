/* The cairn command. It needs no mpirun. */
#include "tools/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: cairn verify PATH...   check a file, a set or a directory of sets\n"
    "       cairn seal PATH...     accept the edits to a file or a set, or give a file checksums\n"
    "\n"
    "The status is 0 if all is well, 1 if something is damaged, and 2 for any other error.\n"
    "\n"
    "  cairn verify checkpoints\n"
    "  cairn seal checkpoints/latest\n";

status complain(const failure *why) {
  say("%s", why->message);
  return why->code == CAIRN_ERR_DAMAGED || why->code == CAIRN_ERR_CHECKSUM ? DAMAGED : TROUBLE;
}

int target_find(target *out, const char *path, failure *why) {
  *out = (target){0};
  if (path_is_set(path)) return manifest_load(&out->manifest, out->set = text_copy(path), why);
  char *parent = path_parent(path);
  int code = path_is_set(parent) ? manifest_load(&out->manifest, parent, why) : CAIRN_OK;
  out->only = basename(path);
  for (int n = 0; !code && n < out->manifest.file_count; n++)
    if (!out->set && target_has(out, &out->manifest.files[n])) out->set = text_copy(parent);
  free(parent);
  return code;
}

void target_free(target *found) {
  free(found->set);
  manifest_free(&found->manifest);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    status (*run)(const char *path);
  } commands[] = {{"verify", verify}, {"seal", seal}};
  static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
  int option = getopt_long(argc, argv, "h", options, NULL);
  if (option == 'h') return fputs(usage, stdout) < 0 ? TROUBLE : SOUND;
  /* Cairn changes only private copies, and some mounts refuse locks. */
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  for (int n = 0; option < 0 && optind + 1 < argc && n < LENGTH(commands); n++) {
    if (strcmp(argv[optind], commands[n].name) != 0) continue;
    status worst = SOUND;
    for (int path = optind + 1; path < argc; path++) {
      status outcome = commands[n].run(argv[path]);
      worst = MAX(worst, outcome);
    }
    return (int)worst;
  }
  fputs(usage, stderr);
  return TROUBLE;
}
