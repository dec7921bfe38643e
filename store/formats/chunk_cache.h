/* Other tools may compress a whole variable as one chunk. Such a chunk is inflated once, by the
 * first thread that needs it, and shared by the rest. Each open source owns one cache. */
#ifndef STORE_FORMATS_CHUNK_CACHE_H
#define STORE_FORMATS_CHUNK_CACHE_H

#include "store/formats/format.h"

typedef struct chunk_cache chunk_cache;

/* It holds one chunk even if that is over the budget. */
chunk_cache *chunk_cache_new(int64_t budget);
void chunk_cache_free(chunk_cache *cache);

/* Unless this fails, release *values before asking for another. */
int chunk_cache_get(chunk_cache *cache, const disk_file *file, const location *where, int64_t bytes,
                    int size, char **values, failure *why);
void chunk_cache_release(chunk_cache *cache, const char *values);

#endif
