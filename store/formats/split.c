#include "store/formats/split.h"

#include "store/formats/hdf5_header.h"
#include "store/paths.h"

#include <errno.h>
#include <stdlib.h>

char *split_piece_path(const char *directory, int piece, const format *kind) {
  return text_format("%s/%d%s", directory, piece, kind->suffix);
}

char *split_find_piece(const char *directory, int piece) {
  for (const format *const *kind = FORMATS; *kind; kind++) {
    if (!(*kind)->data->splits) continue;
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
static int count_pieces(const char *path, failure *why) {
  int pieces = 0, entries = 0;
  for (char *piece; (piece = split_find_piece(path, pieces)); pieces++) free(piece);
  if (pieces) directory_list(path, count_entry, &entries, why);
  return entries == pieces ? pieces : 0;
}

bool path_is_split(const char *path) { return count_pieces(path, &(failure){0}) > 0; }

static uint64_t piece_signature(const char *directory, int piece, failure *why) {
  char *path = split_find_piece(directory, piece);
  struct stat status = {0};
  disk_file disk = {0};
  uint64_t signature = 0;
  if (path && lstat(path, &status)) failure_set_errno(why, "cannot look at a piece");
  if (S_ISREG(status.st_mode) && !disk_open(&disk, path, DISK_READ, why)) {
    hdf5_file file = {.disk = &disk};
    if (hdf5_open(&file)) signature = hdf5_piece_signature(&file);
    failure_keep_first(why, &file.why);
    hdf5_close(&file);
  }
  disk_close(&disk);
  free(path);
  return signature;
}

int split_check_own(const char *path, failure *why) {
  why->code = CAIRN_OK;
  int count = count_pieces(path, why);
  uint64_t first = count ? piece_signature(path, 0, why) : 0;
  for (int piece = 1; first && piece < count; piece++)
    if (piece_signature(path, piece, why) != first) first = 0;
  if (first) return CAIRN_OK;
  if (is_system_fault(why->code)) return in_file(path, why->code, why);
  return FAIL(why, CAIRN_ERR_CONFLICT, "%s exists and is not a file; choose another path", path);
}
