/* The attributes of a file and its fields, in the order they were first set. The list has its own
 * copies of their names and values. Start it as {0}, and end it with attributes_free. */
#ifndef COMMON_ATTRIBUTES_H
#define COMMON_ATTRIBUTES_H

#include "common/schema.h"

enum { OF_FILE = -1 };

typedef struct {
  int field; /* or OF_FILE */
  char *name;
  cairn_type type;
  int64_t count;
  void *values;
} attribute;

typedef struct {
  attribute *items;
  int count;
  names index;
} attributes;

int attributes_set(attributes *all, const schema *state, int field, const char *name,
                   cairn_type type, int64_t count, const void *values, failure *why);

/* Whether it is one of those by which netCDF-4 holds a file together. */
bool attribute_is_reserved(const char *name);

/* Whether a header made for one can take the other by overwriting values. */
bool attributes_alike(const attributes *a, const attributes *b);
bool attribute_values_equal(const attribute *a, const attribute *b);

void attributes_put(blob *message, const attributes *all);
void attributes_get(blob *message, attributes *all);
void attributes_copy(attributes *to, const attributes *from);
void attributes_free(attributes *all);

#endif
