/* Opens any restart with no state to go by: netCDF-4, CDF-1/2/5, HDF5, Cairn's split output, or
 * GEOS binary with its layout. The command reads every file through this. Values come through the
 * same `source` as in a restore, and netCDF-C reads only those that it cannot locate.
 *
 * The caller owns the datafile, and closes it. Errors name the file. */
#ifndef STORE_FILES_READER_H
#define STORE_FILES_READER_H

#include "store/formats/binary.h"
#include "store/pool.h"
#include "store/sets/manifest.h"

/* Call once, before any other, in a process that has no model to share HDF5 with. */
void datafile_prepare_process(void);

typedef struct datafile_options {
  /* A binary file's layout. It is loaded only if the file turns out to need one. */
  const char *layout;
  int (*load_layout)(binary_layout *out, const char *path, failure *why);
  const listed_file *listed; /* if it is in a set: gives checksums and a binary file's layout */
  int others;                /* how many more are open with it, to share the memory for chunks */
  /* It may then lack `filters`, unused dimensions, and the attributes of what is not packed. */
  bool values_only;
} datafile_options;

/* Close the file even if this fails. Opening and closing are for one thread, while no other reads
 * any datafile. */
int datafile_open(datafile *out, const char *path, datafile_options options, failure *why);
void datafile_close(datafile *file);

/* Reads any box of at most BATCH_BYTES, from any thread. *values is dense, in this machine's byte
 * order and perhaps not aligned. It must not be written to, and lasts until the workspace is used
 * again. A workspace starts zeroed, and ends with workspace_free.
 *
 * Unless crc is NULL, the box's share of the variable's checksum is XORed into it. */
int datafile_read(const datafile *file, int variable, const box *part, workspace *space,
                  const char **values, uint32_t *crc, failure *why);
/* The same, but values that are not plain come as netCDF-C gives them, and not as digests. They may
 * hold pointers, which datafile_write frees once it has written them. */
int datafile_read_stored(const datafile *file, int variable, const box *part, workspace *space,
                         const char **values, uint32_t *crc, failure *why);

/* Refuses a file that has been edited or replaced since it was opened. */
int datafile_check_unchanged(const datafile *file, failure *why);
/* Whether it would be read from the page cache. */
bool datafile_is_cached(const datafile *file);
/* Whether the path is a file that could be opened only with a layout. */
bool path_takes_layout(const char *path);

#endif
