/* Repairs what other programs leave in a header that netCDF-C would not write, or MAPL not read. */
#include "common/values.h"
#include "tools/reading/describe.h"
#include "tools/reading/numbers.h"
#include "tools/reading/stretching.h"
#include "tools/writing/spec.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FILL "_FillValue"

PRINTF_LIKE(2, 3) static void note(const output_spec *spec, const char *format, ...) {
  char text[FAILURE_TEXT];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  if (!spec->quiet) say("%s: %s", spec->header.path, text);
}

/* The list gets items of its own, since the input shares the old ones. */
static datafile_attribute *own_item(datafile *header, attribute_list *list, int64_t n) {
  list->items = datafile_keep(header, duplicate(list->items, list->count * sizeof *list->items));
  return &list->items[n];
}

/* ---- Fill values ---- */

static void keep_string_fill(datafile *header, datafile_variable *values, const char *text) {
  attribute_list *list = &values->attributes;
  datafile_attribute *item = own_item(header, list, attribute_find(list, FILL) - list->items);
  item->type = values->type;
  item->count = 1;
  item->stored = datafile_keep(header, duplicate(&text, sizeof text));
}

/* Returns how many of them the field's type can hold. No value of the field equals the others. */
static int64_t take_fills(const datafile_attribute *item, const datafile_type *type, char *out) {
  int64_t count = 0;
  for (int64_t n = 0; n < item->count; n++)
    count += attribute_value_as(item, n, type, out + count * type->size);
  return count;
}

static void repair_fill(output_spec *spec, datafile_variable *values) {
  datafile *header = &spec->header;
  attribute_list *list = &values->attributes;
  const datafile_attribute *item = attribute_find(list, FILL);
  if (!item || (item->type.id == values->type.id && item->count == 1)) return;
  if (type_is_string(&values->type) && item->type.type == CAIRN_TEXT) {
    keep_string_fill(header, values, item->values);
    return;
  }
  char *fills = datafile_keep(header, allocate(item->count, WIDEST_TYPE));
  /* Several characters are one word, which no single character of the field equals. */
  int64_t count = is_numeric(&values->type) ? take_fills(item, &values->type, fills) : 0;
  bool spills = count > 1 && !attribute_find(list, "missing_value");
  if (count)
    attribute_put(header, list, FILL, values->type.type, 1, fills);
  else
    attribute_remove(header, list, FILL);
  if (spills) attribute_put(header, list, "missing_value", values->type.type, count, fills);
  note(spec, "\"%s:" FILL "\" is not one %s value, as netCDF requires, so it %s%s", values->name,
       values->type.name, count ? "becomes one" : "is left out",
       spills ? ", and missing_value lists them all" : "");
}

/* ---- Names ---- */

/* As NCO does, puts "_" for each character that netCDF does not allow in its place. */
static char *legal_name(datafile *header, const char *name) {
  char *legal = datafile_keep(header, text_copy(name));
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

static bool note_name(const output_spec *spec, const char *kind, const char *old,
                      const char *name) {
  if (!strcmp(old, name)) return false;
  note(spec, "netCDF does not allow the name \"%s\", so that %s is now \"%s\"", old, kind, name);
  return true;
}

static void repair_names(output_spec *spec) {
  datafile *header = &spec->header;
  for (datafile_dim *axis = header->dims; axis < header->dims + header->dim_count; axis++) {
    char *legal = axis->name ? legal_name(header, axis->name) : NULL;
    if (legal && note_name(spec, "dimension", axis->name, legal)) axis->name = legal;
  }
  for (int v = 0; v < header->variable_count; v++) {
    datafile_variable *values = &header->variables[v];
    /* In a classic file, a "/" may be part of the name itself. */
    const char *own = values->group ? variable_name(values) : values->name;
    char *legal = legal_name(header, own);
    if (note_name(spec, "field", own, legal))
      values->name = datafile_keep(header, name_in_group(header, values->group, legal));
  }
}

/* ---- Attributes ---- */

static void repair_attribute_name(output_spec *spec, attribute_list *list, int n) {
  const char *old = list->items[n].name;
  char *name = legal_name(&spec->header, old);
  bool taken = spec->header.format->has_netcdf_groups && attribute_is_reserved(name);
  while (taken || (strcmp(name, old) != 0 && attribute_find(list, name))) {
    name = datafile_keep(&spec->header, text_format("%s_", name));
    taken = false;
  }
  if (note_name(spec, "attribute", old, name)) own_item(&spec->header, list, n)->name = name;
}

static bool narrow_integers(datafile *header, attribute_list *list,
                            const datafile_attribute *item) {
  char *values = datafile_keep(header, allocate(item->count, WIDEST_TYPE));
  memcpy(values, item->values, item->count * item->type.size);
  if (!values_convert(values, item->count, item->type.type, CAIRN_I32)) return false;
  attribute_put(header, list, item->name, CAIRN_I32, item->count, values);
  return true;
}

/* Python gives whole numbers as int64, and any text that is not ASCII as a string. */
static void repair_attribute_type(output_spec *spec, attribute_list *list, int n) {
  datafile_attribute item = list->items[n];
  const format *kind = spec->header.format;
  const char *text = type_is_string(&item.type) ? attribute_text(list, item.name) : NULL;
  if (text && !kind->has_netcdf_groups) attribute_put_text(&spec->header, list, item.name, text);
  if (is_numeric(&item.type) && !format_holds_type(kind, item.type.type) &&
      narrow_integers(&spec->header, list, &item))
    note(spec, "the attribute \"%s\" becomes int32, since the format has no %s", item.name,
         item.type.name);
}

static void repair_attributes(output_spec *spec, attribute_list *list) {
  for (int n = list->count - 1; n >= 0; n--) {
    const char *name = list->items[n].name;
    /* Such as _NCProperties in a classic file: it describes a netCDF-4 file that this once was. */
    if (*name == '_' && attribute_is_reserved(name)) attribute_remove(&spec->header, list, name);
  }
  for (int n = 0; n < list->count; n++) {
    repair_attribute_type(spec, list, n);
    repair_attribute_name(spec, list, n);
  }
}

static void repair_stretch(output_spec *spec) {
  datafile *header = &spec->header;
  stretching found = stretching_of(header);
  if (found.state == STRETCH_INCOMPLETE) note(spec, "%s", describe_stretch_fault(header).text);
  if (found.state != STRETCH_MISSPELT) return;
  for (int n = 0; n < STRETCH_ITEMS; n++)
    attribute_put(header, &header->groups->attributes, MAPL_STRETCH_NAMES[n], CAIRN_F32, 1,
                  &found.values[n]);
  note(spec, MAPL_STRETCH_LIST " are added, since MAPL does not read the lower-case attributes");
}

int spec_repair(output_spec *spec, failure *why) {
  datafile *header = &spec->header;
  if (format_takes_layout(header->format)) return CAIRN_OK;
  if (spec_hides_direction(spec))
    note(spec, "the levels run from the surface up, and MAPL will not know it without their "
               "coordinate, \"lev\" or \"edge\"; keep that if MAPL is to read the file");
  repair_stretch(spec);
  repair_names(spec);
  for (int g = 0; g < header->group_count; g++)
    repair_attributes(spec, &header->groups[g].attributes);
  for (int v = 0; v < header->variable_count; v++) {
    repair_attributes(spec, &header->variables[v].attributes);
    repair_fill(spec, &header->variables[v]);
    /* The output stores a value everywhere, which a model would take for a real one. */
    if (spec_takes_unwritten(spec, v))
      attribute_put_text(header, &header->variables[v].attributes, UNWRITTEN_ATTRIBUTE,
                         "some values were never written");
  }
  return spec_refresh(spec, why);
}
