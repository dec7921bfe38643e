#include "server/store/split.h"

#include "server/store/hdf5_header.h"
#include "server/store/paths.h"

#include <errno.h>
#include <stdlib.h>

char *split_piece_path(const char *directory, int piece, const format *kind) {
  return text_format("%s/%d%s", directory, piece, kind->suffix);
}

char *split_find_piece(const char *directory, int piece) {
  for (const format *const *kind = FORMATS; *kind; kind++) {
    if ((*kind)->contiguous) continue;
    char *path = split_piece_path(directory, piece, *kind);
    struct stat status;
    /* A passing fault must not make a piece look missing. */
    if (!lstat(path, &status) || (errno != ENOTDIR && !lstat(path, &status))) return path;
    free(path);
  }
  return NULL;
}

static void count_entry(const char *name, void *count) {
  (void)name;
  ++*(int *)count;
}

/* 0 unless the directory holds only pieces. */
static int count_pieces(const char *path) {
  int pieces = 0, entries = 0;
  for (char *piece; (piece = split_find_piece(path, pieces)); pieces++) free(piece);
  if (pieces) directory_list(path, count_entry, &entries, &(failure){0});
  return entries == pieces ? pieces : 0;
}

bool path_is_split(const char *path) { return count_pieces(path) > 0; }

static uint64_t piece_signature(const char *directory, int piece) {
  char *path = split_find_piece(directory, piece);
  struct stat status;
  disk_file disk = {0};
  uint64_t signature = 0;
  if (path && !lstat(path, &status) && S_ISREG(status.st_mode) &&
      !disk_open(&disk, path, DISK_READ, &(failure){0})) {
    hdf5_file file = {.disk = &disk};
    if (hdf5_open(&file)) signature = hdf5_piece_signature(&file);
    hdf5_close(&file);
  }
  disk_close(&disk);
  free(path);
  return signature;
}

bool path_is_own_split(const char *path) {
  int count = count_pieces(path);
  uint64_t first = count ? piece_signature(path, 0) : 0;
  for (int piece = 1; first && piece < count; piece++)
    if (piece_signature(path, piece) != first) return false;
  return first != 0;
}
