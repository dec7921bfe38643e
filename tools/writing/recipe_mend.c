/* Mends what other programs leave in a header that netCDF-C would not write, or MAPL not read. */
#include "common/values.h"
#include "tools/reading/describe.h"
#include "tools/reading/numbers.h"
#include "tools/reading/stretching.h"
#include "tools/writing/recipe.h"

#include <ctype.h>
#include <netcdf.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define FILL "_FillValue"

PRINTF_LIKE(2, 3) static void note(const recipe *made, const char *format, ...) {
  char text[FAILURE_TEXT];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  if (!made->quiet) say("%s: %s", made->shown.path, text);
}

/* The list gets items of its own, since the input shares the old ones. */
static dataset_attribute *own_item(dataset *shown, attribute_list *list, int64_t n) {
  list->items = dataset_keep(shown, duplicate(list->items, list->count * sizeof *list->items));
  return &list->items[n];
}

/* ---- Fill values ---- */

static void keep_string_fill(dataset *shown, dataset_variable *values, const char *text) {
  attribute_list *list = &values->attributes;
  dataset_attribute *item = own_item(shown, list, attribute_find(list, FILL) - list->items);
  item->type = values->type;
  item->count = 1;
  item->stored = dataset_keep(shown, duplicate(&text, sizeof text));
}

/* Returns how many of them the field's type can hold. No value of the field equals the others. */
static int64_t take_fills(const dataset_attribute *item, const dataset_type *type, char *out) {
  int64_t count = 0;
  for (int64_t n = 0; n < item->count; n++)
    count += attribute_value_as(item, n, type, out + count * type->size);
  return count;
}

static void mend_fill(recipe *made, dataset_variable *values) {
  dataset *shown = &made->shown;
  attribute_list *list = &values->attributes;
  const dataset_attribute *item = attribute_find(list, FILL);
  if (!item || (item->type.id == values->type.id && item->count == 1)) return;
  if (values->type.id == NC_STRING && item->type.id == NC_CHAR) {
    keep_string_fill(shown, values, item->values);
    return;
  }
  char *fills = dataset_keep(shown, allocate(item->count, WIDEST_TYPE));
  /* Several characters are one word, which no single character of the field equals. */
  int64_t count = is_numeric(&values->type) ? take_fills(item, &values->type, fills) : 0;
  bool spills = count > 1 && !attribute_find(list, "missing_value");
  if (count)
    attribute_put(shown, list, FILL, values->type.type, 1, fills);
  else
    attribute_remove(shown, list, FILL);
  if (spills) attribute_put(shown, list, "missing_value", values->type.type, count, fills);
  note(made, "\"%s:" FILL "\" is not one %s value, as netCDF requires, so it %s%s", values->name,
       values->type.name, count ? "becomes one" : "is left out",
       spills ? ", and missing_value lists them all" : "");
}

/* ---- Names ---- */

/* As NCO does, puts "_" for each character that netCDF does not allow in its place. */
static char *legal_name(dataset *shown, const char *name) {
  char *legal = dataset_keep(shown, text_copy(name));
  bool utf8 = is_utf8(name);
  for (char *at = legal; *at; at++) {
    unsigned char c = *at;
    bool allowed = c >= 128      ? utf8
                   : at == legal ? isalnum(c)
                                 : isprint(c) && c != '/' && (c != ' ' || at[1]);
    if (!allowed) *at = '_';
  }
  return legal;
}

static bool note_name(const recipe *made, const char *kind, const char *old, const char *name) {
  if (!strcmp(old, name)) return false;
  note(made, "netCDF does not allow the name \"%s\", so that %s is now \"%s\"", old, kind, name);
  return true;
}

static void mend_names(recipe *made) {
  dataset *shown = &made->shown;
  for (dataset_dim *axis = shown->dims; axis < shown->dims + shown->dim_count; axis++) {
    char *legal = axis->name ? legal_name(shown, axis->name) : NULL;
    if (legal && note_name(made, "dimension", axis->name, legal)) axis->name = legal;
  }
  for (int v = 0; v < shown->variable_count; v++) {
    dataset_variable *values = &shown->variables[v];
    /* In a classic file, a "/" may be part of the name itself. */
    const char *own = values->group ? variable_name(values) : values->name;
    char *legal = legal_name(shown, own);
    if (note_name(made, "field", own, legal))
      values->name = dataset_keep(shown, name_in_group(shown, values->group, legal));
  }
}

/* ---- Attributes ---- */

static bool is_classic(const recipe *made) {
  return format_of(&(schema){.storage = made->storage})->contiguous;
}

static void mend_attribute_name(recipe *made, attribute_list *list, int n) {
  const char *old = list->items[n].name;
  char *name = legal_name(&made->shown, old);
  bool taken = !is_classic(made) && attribute_is_reserved(name);
  while (taken || (strcmp(name, old) != 0 && attribute_find(list, name))) {
    name = dataset_keep(&made->shown, text_format("%s_", name));
    taken = false;
  }
  if (note_name(made, "attribute", old, name)) own_item(&made->shown, list, n)->name = name;
}

static bool narrow_integers(dataset *shown, attribute_list *list, const dataset_attribute *item) {
  char *values = dataset_keep(shown, allocate(item->count, WIDEST_TYPE));
  memcpy(values, item->values, item->count * item->type.size);
  if (!values_convert(values, item->count, item->type.type, CAIRN_I32)) return false;
  attribute_put(shown, list, item->name, CAIRN_I32, item->count, values);
  return true;
}

/* Python gives whole numbers as int64, and any text that is not ASCII as a string. */
static void mend_attribute_type(recipe *made, attribute_list *list, int n) {
  dataset_attribute item = list->items[n];
  const char *text = item.type.id == NC_STRING ? attribute_text(list, item.name) : NULL;
  if (text && is_classic(made)) attribute_put_text(&made->shown, list, item.name, text);
  bool has_few_types = made->storage.format == FORMAT_CDF1 || made->storage.format == FORMAT_CDF2;
  if (has_few_types && is_numeric(&item.type) && item.type.id > NC_DOUBLE &&
      narrow_integers(&made->shown, list, &item))
    note(made, "the attribute \"%s\" becomes int32, since the format has no %s", item.name,
         item.type.name);
}

static void mend_attributes(recipe *made, attribute_list *list) {
  for (int n = list->count - 1; n >= 0; n--) {
    const char *name = list->items[n].name;
    /* Such as _NCProperties in a classic file: it describes a netCDF-4 file that this once was. */
    if (*name == '_' && attribute_is_reserved(name)) attribute_remove(&made->shown, list, name);
  }
  for (int n = 0; n < list->count; n++) {
    mend_attribute_type(made, list, n);
    mend_attribute_name(made, list, n);
  }
}

static void mend_stretch(recipe *made) {
  dataset *shown = &made->shown;
  stretching found = stretching_of(shown);
  if (found.state == STRETCH_INCOMPLETE) note(made, "%s", describe_stretch_fault(shown).text);
  if (found.state != STRETCH_MISSPELT) return;
  for (int n = 0; n < STRETCH_ITEMS; n++)
    attribute_put(shown, &shown->groups->attributes, MAPL_STRETCH_NAMES[n], CAIRN_F32, 1,
                  &found.values[n]);
  note(made, MAPL_STRETCH_LIST " are added, since MAPL does not read the lower-case attributes");
}

int recipe_mend(recipe *made, failure *why) {
  dataset *shown = &made->shown;
  if (made->storage.format == FORMAT_BINARY) return CAIRN_OK;
  if (recipe_hides_direction(made))
    note(made, "the levels run from the surface up, and MAPL will not know it without their "
               "coordinate, \"lev\" or \"edge\"; keep that if MAPL is to read the file");
  mend_stretch(made);
  mend_names(made);
  for (int g = 0; g < shown->group_count; g++) mend_attributes(made, &shown->groups[g].attributes);
  for (int v = 0; v < shown->variable_count; v++) {
    mend_attributes(made, &shown->variables[v].attributes);
    mend_fill(made, &shown->variables[v]);
    /* The output stores a value everywhere, which a model would take for a real one. */
    if (recipe_takes_unwritten(made, v))
      attribute_put_text(shown, &shown->variables[v].attributes, UNWRITTEN_ATTRIBUTE,
                         "some values were never written");
  }
  return recipe_settle(made, why);
}
