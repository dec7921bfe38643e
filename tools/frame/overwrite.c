#include "tools/frame/overwrite.h"

#include "store/formats/split.h"
#include "store/sets/set.h"

#include <stdlib.h>
#include <string.h>

static bool parent_is(const char *path, const char *directory) {
  char *parent = path_parent(path);
  bool same = paths_same_file(parent, directory);
  free(parent);
  return same;
}

/* By its own name, or by the one that it links to. */
static bool lies_in(const char *path, const char *directory) {
  char *real = realpath(path, NULL);
  bool inside = parent_is(path, directory) || (real && parent_is(real, directory));
  free(real);
  return inside;
}

static int refuse(const char *output, const char *relation, const char *input, failure *why) {
  return FAIL(why, CAIRN_ERR_CONFLICT, "the output %s %s %s; choose another path", output, relation,
              input);
}

int check_not_within(const char *output, const char *input, failure *why) {
  char *path = path_trimmed(output);
  int code = CAIRN_OK;
  if (path_is_split(input) && lies_in(path, input))
    code = refuse(output, "would be among the pieces of", input, why);
  else if (path_is_split(path) && lies_in(input, path))
    code = refuse(output, "is a directory that holds", input, why);
  free(path);
  return code;
}

int check_not_input(const char *output, const char *input, failure *why) {
  char *path = path_trimmed(output);
  bool same = paths_same_file(path, input);
  free(path);
  return same ? refuse(output, "would replace the input", input, why)
              : check_not_within(output, input, why);
}

static bool is_manifest(const char *path) {
  return path && !strcmp(basename(path), MANIFEST_NAME) && path_exists(path);
}

int check_not_description(const invocation *call, const char *output, failure *why) {
  const char *layout = option_text(call, "layout");
  char *path = path_trimmed(output), *real = realpath(path, NULL);
  int code = CAIRN_OK;
  if (layout && paths_same_file(path, layout))
    code = refuse(output, "would replace the layout", layout, why);
  else if (is_manifest(path) || is_manifest(real))
    code = refuse(output, "would replace a set's", MANIFEST_NAME, why);
  free(real);
  free(path);
  return code;
}
