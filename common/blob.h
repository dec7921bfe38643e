/* The bytes of a control message, taken out in the order they were put in. All ranks run the same
 * build on the same kind of processor, so values travel as they lie in memory. Start a blob as {0}.
 * Whoever has put something in it frees it, or hands it over. */
#ifndef COMMON_BLOB_H
#define COMMON_BLOB_H

#include "common/failure.h"

#include <stddef.h>

typedef struct {
  char *bytes;
  size_t size, capacity;
  size_t at; /* how much has been taken */
} blob;

#define PUT(message, value) blob_put(message, &(value), sizeof(value))
#define GET(message, value) blob_get(message, &(value), sizeof(value))

char *blob_extend(blob *message, size_t size);
void blob_put(blob *message, const void *bytes, size_t size);
void blob_put_int(blob *message, int64_t value);
void blob_put_text(blob *message, const char *text);
void blob_put_array(blob *message, const void *items, int count, size_t size);
/* Puts what has not yet been taken from another, so that blob_get_nested finds where it ends. */
void blob_put_nested(blob *message, const blob *inner);
void blob_put_failure(blob *message, const failure *why);
/* Appends what has not yet been taken from another. */
void blob_put_rest(blob *message, const blob *other);

/* What these four give points into the message, and is not to be freed. */
char *blob_take(blob *message, size_t size);
const char *blob_get_text(blob *message);
void *blob_get_array(blob *message, int *count, size_t size);
blob blob_get_nested(blob *message);

void blob_get(blob *message, void *bytes, size_t size);
int64_t blob_get_int(blob *message);
/* Keeps why as it is if it already holds an error. */
void blob_get_failure(blob *message, failure *why);

static inline bool blob_ended(const blob *message) { return message->at == message->size; }

/* A copy of what has not yet been taken. The caller frees it. */
blob blob_copy(const blob *message);
/* Hands over the bytes, leaving the message empty. */
blob blob_move(blob *message);
void blob_free(blob *message);

#endif
