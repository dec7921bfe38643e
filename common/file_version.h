/* The store takes and compares the versions of files. The other layers only carry them. */
#ifndef COMMON_FILE_VERSION_H
#define COMMON_FILE_VERSION_H

#include <stdint.h>

/* Tells a file from one that has replaced it, and from itself after a write. Times are in
 * nanoseconds. */
typedef struct {
  uint64_t inode;
  int64_t size, modified, changed;
} file_version;

#endif
