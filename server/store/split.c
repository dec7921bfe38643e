#include "server/store/split.h"

#include "server/store/paths.h"

#include <stdlib.h>
#include <string.h>

static const format *const splitting[] = {&netcdf4_format, &hdf5_format};

char *split_piece_path(const char *directory, int piece, const format *kind) {
  return text_format("%s/%d%s", directory, piece, kind->suffix);
}

char *split_find_piece(const char *directory, int piece) {
  for (int n = 0; n < LENGTH(splitting); n++) {
    char *path = split_piece_path(directory, piece, splitting[n]);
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
  for (int n = 0; n < LENGTH(splitting); n++)
    is_piece |= digits && !strcmp(name + digits, splitting[n]->suffix);
  found->pieces += is_piece;
  found->others += !is_piece && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool path_is_split(const char *path) {
  census found = {0};
  failure ignored;
  return !directory_list(path, count_entry, &found, &ignored) && found.pieces && !found.others;
}
