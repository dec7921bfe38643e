#include "common/blob.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

char *blob_extend(blob *message, size_t size) {
  if (!message->bytes || message->size + size > message->capacity) {
    message->capacity = MAX(2 * message->capacity, message->size + size + 256);
    message->bytes = reallocate(message->bytes, message->capacity);
  }
  message->size += size;
  return message->bytes + message->size - size;
}

void blob_put(blob *message, const void *bytes, size_t size) {
  if (size) memcpy(blob_extend(message, size), bytes, size);
}

void blob_put_int(blob *message, int64_t value) { PUT(message, value); }

void blob_put_text(blob *message, const char *text) { blob_put(message, text, strlen(text) + 1); }

void blob_put_failure(blob *message, const failure *why) {
  PUT(message, why->code);
  if (why->code) blob_put_text(message, why->message);
}

/* Padded, so that the items can be used where they lie. */
static void put_aligned(blob *message, const void *bytes, size_t size) {
  PUT(message, size);
  size_t padding = -message->size % sizeof(int64_t);
  memset(blob_extend(message, padding), 0, padding);
  blob_put(message, bytes, size);
}

void blob_put_array(blob *message, const void *items, int count, size_t size) {
  put_aligned(message, items, count * size);
}

void blob_put_nested(blob *message, const blob *inner) {
  put_aligned(message, inner->size ? inner->bytes + inner->at : "", inner->size - inner->at);
}

blob blob_get_nested(blob *message) {
  size_t size;
  GET(message, size);
  blob_take(message, -message->at % sizeof(int64_t));
  return (blob){.bytes = blob_take(message, size), .size = size};
}

void *blob_get_array(blob *message, int *count, size_t size) {
  blob items = blob_get_nested(message);
  *count = (int)(items.size / size);
  return items.bytes;
}

blob blob_copy(const blob *message) {
  blob copy = {0};
  blob_put_rest(&copy, message);
  return copy;
}

void blob_put_rest(blob *message, const blob *other) {
  if (!blob_ended(other)) blob_put(message, other->bytes + other->at, other->size - other->at);
}

char *blob_take(blob *message, size_t size) {
  if (!message->bytes || size > message->size - message->at)
    abort_all(&(failure){.code = CAIRN_ERR_USAGE,
                         .message = "a message between ranks is too short; run the same build of "
                                    "Cairn on all of them"});
  message->at += size;
  return message->bytes + message->at - size;
}

void blob_get(blob *message, void *bytes, size_t size) {
  if (size) memcpy(bytes, blob_take(message, size), size);
}

int64_t blob_get_int(blob *message) {
  int64_t value;
  GET(message, value);
  return value;
}

const char *blob_get_text(blob *message) {
  return blob_take(message, strnlen(blob_take(message, 0), message->size - message->at) + 1);
}

void blob_get_failure(blob *message, failure *why) {
  int code;
  GET(message, code);
  if (!code) return;
  const char *text = blob_get_text(message);
  if (!why->code) failure_set(why, code, "%s", text);
}

blob blob_move(blob *message) {
  blob moved = *message;
  *message = (blob){0};
  return moved;
}

void blob_free(blob *message) { free(blob_move(message).bytes); }
