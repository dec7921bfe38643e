#include "common/attributes.h"

#include "common/checksum.h"
#include "common/memory.h"
#include "common/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_LIMIT (16 * MIB)

static size_t bytes_of(const attribute *item) { return item->count * type_size(item->type); }

static bool is_fill_value(const attribute *item) {
  return item->field != OF_FILE && !strcmp(item->name, "_FillValue");
}

static void store(attributes *all, const attribute *item) {
  char *key = text_format("%d/%s", item->field, item->name);
  int n = names_find(&all->index, key);
  if (n < 0) {
    names_add(&all->index, key, n = all->count);
    *APPEND(all->items, all->count) = (attribute){.field = item->field, text_copy(item->name)};
  }
  attribute *kept = &all->items[n];
  free(kept->values);
  kept->type = item->type;
  kept->count = item->count;
  kept->values = duplicate(item->values, bytes_of(item));
  free(key);
}

bool attribute_is_reserved(const char *name) {
  static const char *const reserved[] = {
      "CLASS",         "DIMENSION_LIST", "NAME",         "REFERENCE_LIST",      "_ARRAY_DIMENSIONS",
      "_Codecs",       "_Format",        "_IsNetcdf4",   "_Netcdf4Coordinates", "_Netcdf4Dimid",
      "_NCProperties", "_nc3_strict",    "_nczarr_attr", "_SuperblockVersion"};
  for (int i = 0; i < LENGTH(reserved); i++)
    if (!strcmp(name, reserved[i])) return true;
  return false;
}

int attributes_set(attributes *all, const schema *state, int field, const char *name,
                   cairn_type type, int64_t count, const void *values, failure *why) {
  TRY(name_check("attribute", name, why));
  attribute item = {field, (char *)name, type, count, (void *)values};
  if ((unsigned)type >= TYPE_COUNT)
    return FAIL(why, CAIRN_ERR_USAGE, "attribute \"%s\": %d is not a cairn_type", name, (int)type);
  if (count < 0 || count > BYTE_LIMIT / type_size(type))
    return FAIL(why, CAIRN_ERR_USAGE, "attribute \"%s\" has %" PRId64 " values; give 0 to 16 MiB",
                name, count);
  if (count && !values)
    return FAIL(why, CAIRN_ERR_USAGE, "attribute \"%s\": its values are NULL", name);
  if (attribute_is_reserved(name))
    return FAIL(why, CAIRN_ERR_USAGE, "attribute \"%s\" is netCDF's own; use another name", name);
  if (is_fill_value(&item) && (count != 1 || type != state->fields[field].type))
    return FAIL(why, CAIRN_ERR_USAGE, "field \"%s\": give _FillValue as one %s",
                state->fields[field].name, type_name(state->fields[field].type));
  /* A model that copies every attribute from its restart must not carry an old checksum along. */
  if (field == OF_FILE || strcmp(name, CHECKSUM_ATTRIBUTE) != 0) store(all, &item);
  return CAIRN_OK;
}

bool attribute_values_equal(const attribute *a, const attribute *b) {
  return !memcmp(a->values, b->values, bytes_of(a));
}

bool attributes_alike(const attributes *a, const attributes *b) {
  if (a->count != b->count) return false;
  for (int i = 0; i < a->count; i++) {
    const attribute *x = &a->items[i], *y = &b->items[i];
    if (x->field != y->field || x->type != y->type || x->count != y->count ||
        strcmp(x->name, y->name) != 0)
      return false;
    /* HDF5 keeps a second copy of this one, which cannot be overwritten. */
    if (is_fill_value(x) && !attribute_values_equal(x, y)) return false;
  }
  return true;
}

void attributes_put(blob *message, const attributes *all) {
  blob_put_int(message, all->count);
  for (int i = 0; i < all->count; i++) {
    const attribute *item = &all->items[i];
    PUT(message, item->field);
    PUT(message, item->type);
    PUT(message, item->count);
    blob_put_text(message, item->name);
    blob_put(message, item->values, bytes_of(item));
  }
}

void attributes_get(blob *message, attributes *all) {
  for (int64_t left = blob_get_int(message); left > 0; left--) {
    attribute item;
    GET(message, item.field);
    GET(message, item.type);
    GET(message, item.count);
    item.name = (char *)blob_get_text(message);
    item.values = blob_take(message, bytes_of(&item));
    store(all, &item);
  }
}

void attributes_copy(attributes *to, const attributes *from) {
  attributes_free(to);
  for (int i = 0; i < from->count; i++) store(to, &from->items[i]);
}

void attributes_free(attributes *all) {
  for (int i = 0; i < all->count; i++) {
    free(all->items[i].name);
    free(all->items[i].values);
  }
  free(all->items);
  names_free(&all->index);
  *all = (attributes){0};
}
