#include "store/formats/chunk_cache.h"

#include "store/formats/filters.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct cached_chunk {
  const location *where;
  int64_t cost;
  int users;
  bool ready;
  failure why;
  pages buffer;
  struct cached_chunk *next;
} cached_chunk;

struct chunk_cache {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  int64_t budget, used;
  cached_chunk *oldest;
};

chunk_cache *chunk_cache_new(int64_t budget) {
  chunk_cache *cache = NEW(chunk_cache, 1);
  pthread_mutex_init(&cache->lock, NULL);
  pthread_cond_init(&cache->changed, NULL);
  cache->budget = budget;
  return cache;
}

static bool evict(chunk_cache *cache) {
  cached_chunk **at = &cache->oldest;
  while (*at && (*at)->users) at = &(*at)->next;
  cached_chunk *unused = *at;
  if (!unused) return false;
  *at = unused->next;
  cache->used -= unused->cost;
  pages_unmap(&unused->buffer);
  free(unused);
  return true;
}

void chunk_cache_free(chunk_cache *cache) {
  if (!cache) return;
  while (evict(cache)) {
  }
  pthread_cond_destroy(&cache->changed);
  pthread_mutex_destroy(&cache->lock);
  free(cache);
}

/* With the lock held. An entry that is not ready is the caller's to fill. */
static cached_chunk *find_or_add(chunk_cache *cache, const location *where, int64_t cost) {
  for (;;) {
    cached_chunk **at = &cache->oldest;
    while (*at && (*at)->where != where) at = &(*at)->next;
    if (*at && (*at)->ready) return *at;
    if (!*at && (!cache->used || cache->used + cost <= cache->budget)) {
      *at = NEW(cached_chunk, 1);
      (*at)->where = where;
      cache->used += (*at)->cost = cost;
      return *at;
    }
    if (*at || !evict(cache)) pthread_cond_wait(&cache->changed, &cache->lock);
  }
}

static int fill(cached_chunk *slot, const disk_file *file, int64_t bytes, int size) {
  pages scratch = {0};
  char *values;
  int code = pages_map(&slot->buffer, bytes + READ_SLACK, &slot->why);
  if (!code) code = pages_map(&scratch, bytes + READ_SLACK, &slot->why);
  if (!code)
    code = decompress_chunk(file, slot->where, bytes, size, &slot->buffer, &scratch, &values,
                            &slot->why);
  pages_unmap(&scratch);
  return code;
}

int chunk_cache_get(chunk_cache *cache, const disk_file *file, const location *where, int64_t bytes,
                    int size, char **values, failure *why) {
  pthread_mutex_lock(&cache->lock);
  cached_chunk *slot = find_or_add(cache, where, 2 * bytes);
  slot->users++;
  if (!slot->ready) {
    pthread_mutex_unlock(&cache->lock);
    fill(slot, file, bytes, size);
    pthread_mutex_lock(&cache->lock);
    cache->used -= bytes; /* the scratch is gone */
    slot->cost -= bytes;
    slot->ready = true;
    pthread_cond_broadcast(&cache->changed);
  }
  int code = slot->why.code;
  if (code) *why = slot->why;
  slot->users -= code != CAIRN_OK;
  *values = slot->buffer.bytes;
  pthread_mutex_unlock(&cache->lock);
  return code;
}

void chunk_cache_release(chunk_cache *cache, const char *values) {
  pthread_mutex_lock(&cache->lock);
  for (cached_chunk *at = cache->oldest; at; at = at->next)
    at->users -= at->ready && at->buffer.bytes == values;
  pthread_cond_broadcast(&cache->changed);
  pthread_mutex_unlock(&cache->lock);
}
