#include "server/store/split.h"

#include "server/store/paths.h"

#include <stdlib.h>
#include <string.h>

char *split_piece_path(const char *directory, int piece, const format *kind) {
  return text_format("%s/%d%s", directory, piece, kind->suffix);
}

char *split_find_piece(const char *directory, int piece) {
  for (const format *const *kind = FORMATS; *kind; kind++) {
    if ((*kind)->contiguous) continue;
    char *path = split_piece_path(directory, piece, *kind);
    if (path_exists(path)) return path;
    free(path);
  }
  return NULL;
}

typedef struct {
  int pieces, others;
} census;

static void count_entry(const char *name, void *context) {
  census *found = context;
  size_t digits = strspn(name, "0123456789");
  bool is_piece = false;
  for (const format *const *kind = FORMATS; *kind; kind++)
    is_piece |= digits && !(*kind)->contiguous && !strcmp(name + digits, (*kind)->suffix);
  found->pieces += is_piece;
  found->others += !is_piece && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool path_is_split(const char *path) {
  census found = {0};
  failure ignored;
  return !directory_list(path, count_entry, &found, &ignored) && found.pieces && !found.others;
}
