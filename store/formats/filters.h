/* HDF5's standard shuffle and deflate filters, fast enough to keep ahead of a disk. chunks.c
 * compresses with them, and a source decompresses. Each thread needs a compressor of its own. */
#ifndef STORE_FORMATS_FILTERS_H
#define STORE_FORMATS_FILTERS_H

#include "store/formats/format.h"

typedef struct compressor compressor;

/* level is COMPRESSION_FAST, or from 1 to 9. */
compressor *compressor_new(int level);
void compressor_free(compressor *self);

/* Returns the size of the output, which is less than `bytes`, or 0 if it would not be. */
int64_t compress_chunk(compressor *self, const char *values, int64_t bytes, int size, char *scratch,
                       char *out);

/* Reads a filtered chunk and undoes its filters. Each buffer has READ_SLACK more than `bytes`, and
 * *values ends up in the first. */
int decompress_chunk(const disk_file *file, const location *where, int64_t bytes, int size,
                     const pages *buffer, const pages *scratch, char **values, failure *why);

#endif
