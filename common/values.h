/* The types of values, and conversions between them. */
#ifndef COMMON_VALUES_H
#define COMMON_VALUES_H

#include "common/cairn_types.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checksums are of little-endian values");

enum { TYPE_COUNT = CAIRN_TEXT + 1, WIDEST_TYPE = 8 };

int type_size(cairn_type type);
const char *type_name(cairn_type type); /* as numpy has it */

/* Whether `to` holds every value of `from` exactly. */
bool type_widens(cairn_type from, cairn_type to);

/* This works in place, at any alignment. The buffer has room for the wider type. Conversion may
 * round a real; it returns false if a value is out of range, or is a fraction that must be whole.
 */
bool values_convert(char *values, int64_t count, cairn_type from, cairn_type to);
/* `to` may be `from`, or overlap it from below. */
void values_swap_bytes(char *to, const char *from, int64_t count, int size);

#endif
