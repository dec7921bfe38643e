/* Changes of names and precision. */
#include "common/values.h"
#include "config/scan.h"
#include "tools/reading/numbers.h"
#include "tools/writing/spec.h"

#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

static char *renamed(datafile *header, const char *path, const char *name) {
  return datafile_keep(header, text_format("%.*s%s", (int)(basename(path) - path), path, name));
}

/* Names are looked up in the input, so that two can be swapped. */
static int rename_one(output_spec *spec, const datafile_dim *old_dims, char *old, bool *applies,
                      failure *why) {
  datafile *header = &spec->header;
  char *name = strchr(old, '=');
  if (!name) return FAIL(why, CAIRN_ERR_USAGE, "--rename %s: write it as OLD=NEW", old);
  *name++ = '\0';
  TRY(name_check("field", name, why));
  int v = datafile_find(header, old);
  if (v >= 0) header->variables[v].name = renamed(header, old, name);
  *applies |= v >= 0;
  for (int d = 0; d < header->dim_count; d++) {
    if (!old_dims[d].name) continue;
    char *path = name_in_group(header, old_dims[d].group, old_dims[d].name);
    if (!strcmp(path, old)) {
      header->dims[d].name = datafile_keep(header, text_copy(name));
      *applies = true;
    }
    free(path);
  }
  return CAIRN_OK;
}

static int check_each_once(const word_list *pairs, failure *why) {
  for (int n = 0; n < pairs->count; n++) {
    int length = (int)strcspn(pairs->items[n], "=");
    for (int m = 0; m < n; m++)
      if (!strncmp(pairs->items[m], pairs->items[n], length + 1))
        return FAIL(why, CAIRN_ERR_USAGE, "--rename has \"%.*s\" twice; give it one new name",
                    length, pairs->items[n]);
  }
  return CAIRN_OK;
}

int spec_rename(output_spec *spec, const word_list *pairs, bool *applies, failure *why) {
  TRY(check_each_once(pairs, why));
  datafile *header = &spec->header;
  const datafile_dim *old_dims =
      datafile_keep(header, duplicate(header->dims, header->dim_count * sizeof(datafile_dim)));
  for (int n = 0; n < pairs->count; n++)
    TRY(rename_one(spec, old_dims, datafile_keep(header, text_copy(pairs->items[n])), &applies[n],
                   why));
  return spec_refresh(spec, why);
}

/* ---- Precision ---- */

#define FILL_NAMES "_FillValue missing_value fmissing_value"

/* Readers compare these with the stored values, so each is first rounded as those were. One that
 * the old type cannot hold either matches no value before or after, and is left as it is. */
static int convert_attribute(datafile *header, datafile_variable *values, datafile_attribute item,
                             cairn_type type, failure *why) {
  cairn_type old = values->type.type;
  char *converted = datafile_keep(header, allocate(item.count, WIDEST_TYPE));
  memcpy(converted, item.values, item.count * item.type.size);
  if (!values_convert(converted, item.count, item.type.type, old)) return CAIRN_OK;
  bool was_zero = number_exact(converted, old) == 0;
  bool fits = values_convert(converted, item.count, old, type);
  /* As 0, a fill value would make every true zero missing, and a scale would erase the field. */
  bool vanishes = !was_zero && number_exact(converted, type) == 0 &&
                  is_one_of(item.name, FILL_NAMES " scale_factor");
  if (!fits || vanishes)
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "%s: %s cannot hold the attribute \"%s:%s\"; change it, or keep the precision",
                header->path, type_name(type), values->name, item.name);
  attribute_put(header, &values->attributes, item.name, type, item.count, converted);
  return CAIRN_OK;
}

/* CF gives a real field's packing the field's own type. One of another type keeps its digits. */
static bool follows_values(const datafile_attribute *item, const datafile_variable *values) {
  if (is_one_of(item->name, "scale_factor add_offset")) return item->type.id == values->type.id;
  return is_numeric(&item->type) &&
         is_one_of(item->name,
                   FILL_NAMES " valid_min valid_max valid_range actual_range vmin vmax");
}

int spec_set_precision(output_spec *spec, cairn_type type, failure *why) {
  datafile *header = &spec->header;
  for (int v = 0; v < header->variable_count; v++) {
    datafile_variable *values = &header->variables[v];
    /* In float32, a time or a coordinate could stop being distinct from the next. */
    if (values->type.type != (type == CAIRN_F32 ? CAIRN_F64 : CAIRN_F32) ||
        (values->rank == 1 && datafile_coordinate(header, values->dims[0]) == v))
      continue;
    for (int n = 0; n < values->attributes.count; n++)
      if (follows_values(&values->attributes.items[n], values))
        TRY(convert_attribute(header, values, values->attributes.items[n], type, why));
    values->type = plain_type(type);
    spec_drop_fms_checksum(spec, values);
  }
  return spec_refresh(spec, why);
}
