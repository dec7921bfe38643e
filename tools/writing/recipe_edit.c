/* Changes of names and precision. */
#include "common/values.h"
#include "config/scan.h"
#include "tools/reading/numbers.h"
#include "tools/writing/recipe.h"

#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

static char *renamed(dataset *shown, const char *path, const char *name) {
  return dataset_keep(shown, text_format("%.*s%s", (int)(basename(path) - path), path, name));
}

/* Names are looked up in the input, so that two can be swapped. */
static int rename_one(recipe *made, const dataset_dim *old_dims, char *old, bool *applies,
                      failure *why) {
  dataset *shown = &made->shown;
  char *name = strchr(old, '=');
  if (!name) return FAIL(why, CAIRN_ERR_USAGE, "--rename %s: write it as OLD=NEW", old);
  *name++ = '\0';
  TRY(name_check("field", name, why));
  int v = dataset_find(shown, old);
  if (v >= 0) shown->variables[v].name = renamed(shown, old, name);
  *applies |= v >= 0;
  for (int d = 0; d < shown->dim_count; d++) {
    if (!old_dims[d].name) continue;
    char *path = name_in_group(shown, old_dims[d].group, old_dims[d].name);
    if (!strcmp(path, old)) {
      shown->dims[d].name = dataset_keep(shown, text_copy(name));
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

int recipe_rename(recipe *made, const word_list *pairs, bool *applies, failure *why) {
  TRY(check_each_once(pairs, why));
  dataset *shown = &made->shown;
  const dataset_dim *old_dims =
      dataset_keep(shown, duplicate(shown->dims, shown->dim_count * sizeof(dataset_dim)));
  for (int n = 0; n < pairs->count; n++)
    TRY(rename_one(made, old_dims, dataset_keep(shown, text_copy(pairs->items[n])), &applies[n],
                   why));
  return recipe_settle(made, why);
}

/* ---- Precision ---- */

#define FILL_NAMES "_FillValue missing_value fmissing_value"

/* Readers compare these with the stored values, so each is first rounded as those were. One that
 * the old type cannot hold either matches no value before or after, and is left as it is. */
static int convert_attribute(dataset *shown, dataset_variable *values, dataset_attribute item,
                             cairn_type type, failure *why) {
  cairn_type old = values->type.type;
  char *converted = dataset_keep(shown, allocate(item.count, WIDEST_TYPE));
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
                shown->path, type_name(type), values->name, item.name);
  attribute_put(shown, &values->attributes, item.name, type, item.count, converted);
  return CAIRN_OK;
}

/* CF gives a real field's packing the field's own type. One of another type keeps its digits. */
static bool follows_values(const dataset_attribute *item, const dataset_variable *values) {
  if (is_one_of(item->name, "scale_factor add_offset")) return item->type.id == values->type.id;
  return is_numeric(&item->type) &&
         is_one_of(item->name,
                   FILL_NAMES " valid_min valid_max valid_range actual_range vmin vmax");
}

int recipe_set_precision(recipe *made, cairn_type type, failure *why) {
  dataset *shown = &made->shown;
  for (int v = 0; v < shown->variable_count; v++) {
    dataset_variable *values = &shown->variables[v];
    /* In float32, a time or a coordinate could stop being distinct from the next. */
    if (values->type.type != (type == CAIRN_F32 ? CAIRN_F64 : CAIRN_F32) ||
        (values->rank == 1 && dataset_coordinate(shown, values->dims[0]) == v))
      continue;
    for (int n = 0; n < values->attributes.count; n++)
      if (follows_values(&values->attributes.items[n], values))
        TRY(convert_attribute(shown, values, values->attributes.items[n], type, why));
    values->type = plain_type(type);
    recipe_drop_fms_checksum(made, values);
  }
  return recipe_settle(made, why);
}
