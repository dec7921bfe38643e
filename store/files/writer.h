/* Writes a whole file from one process, for the command. As in a checkpoint, the format makes the
 * header, and threads write the values around it. What those cannot place, such as strings, goes
 * through netCDF-C afterwards. Nothing is kept after a call returns. */
#ifndef STORE_FILES_WRITER_H
#define STORE_FILES_WRITER_H

#include "store/files/reader.h"

/* Where the values come from. Both functions are called from several threads. */
typedef struct value_supplier {
  /* Gives a box of a variable in an array of the shape `room`, which lasts until the workspace or
   * the buffer is used again. It XORs the box's share of the checksum into *crc. */
  int (*fill)(const void *context, int variable, const box *part, const int64_t *room,
              workspace *space, pages *buffer, const char **values, uint32_t *crc, failure *why);
  const void *context;
  void (*progress)(int64_t bytes);
} value_supplier;

/* Refuses groups, strings and user-defined types, unless the header's format has them. */
int datafile_check_format(const datafile *header, failure *why);

/* Makes the file and syncs it. Unless `listed` is NULL, that gets the file's size, checksums and
 * layout. Errors name the file. */
int datafile_write(const datafile *header, const value_supplier *values, const char *path,
                   listed_file *listed, failure *why);

/* Copies an open file to `path`, with these checksums by variable, and syncs the copy. The format
 * must have a `relabel`. Errors are bare. */
int datafile_write_relabelled(const datafile *file, const uint32_t *crcs, const char *path,
                              void (*progress)(int64_t bytes), failure *why);

#endif
