/* A field's checksum is the CRC-32 of its values in row-major order. CRCs are linear, so it is the
 * XOR of one share from each box of the field, however it is cut and in whatever order. */
#ifndef COMMON_CHECKSUM_H
#define COMMON_CHECKSUM_H

#include "common/box.h"
#include "common/cairn_types.h"

#define CHECKSUM_ATTRIBUTE "cairn_crc32"
/* On a variable that the command has copied from one whose values were not all written. */
#define UNWRITTEN_ATTRIBUTE "cairn_unwritten"

/* The share of a box of an array of the given shape. The box's values start at `values`, in a
 * buffer of the shape `room`. */
uint32_t checksum_share(const int64_t *shape, const box *part, const int64_t *room, int size,
                        const char *values);

/* What the writers add up over the chunks of a field. */
typedef struct {
  uint32_t crc;
  int64_t nonfinite; /* how many values are NaN or infinite */
} field_digest;

static inline void field_digest_add(field_digest *total, const field_digest *share) {
  total->crc ^= share->crc;
  total->nonfinite += share->nonfinite;
}

/* Counts the NaNs and infinities of a box that lies as for checksum_share. */
int64_t count_nonfinite(const box *part, const int64_t *room, cairn_type type, const char *values);

/* The attribute's text: "1a2b3c4d float64 72x540x90". */
typedef struct {
  char text[sizeof(shape_text) + 32];
} checksum_label;
checksum_label checksum_format(uint32_t crc, cairn_type type, int rank, const int64_t *shape);

/* Reads eight hex digits. */
bool checksum_parse(const char *text, uint32_t *crc);

/* A 64-bit hash of a sequence, one value at a time. It is never stored. */
uint64_t hash_mix(uint64_t hash, uint64_t value);

#endif
