#include "tools/checking/diff_report.h"

#include "common/values.h"
#include "tools/reading/describe.h"
#include "tools/reading/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

json_t *diff_note(diff_report *report, const char *kind, const char *field, const char *format,
                  ...) {
  char text[FAILURE_TEXT];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  if (report->state) tell(report->call, "%s: ", report->state);
  if (field) tell(report->call, "%s: ", field);
  tell(report->call, "%s\n", text);
  json_t *entry = json_pack("{s:o, s:o, s:s, s:o}", "state", report_text(report->state), "field",
                            report_text(field), "kind", kind, "message", report_text(text));
  json_array_append_new(report->entries, entry);
  return entry;
}

/* With the fewest digits that tell it from its neighbours. */
static phrase value_phrase(long double value, cairn_type type) {
  phrase words = {""};
  if (type < CAIRN_F32) return phrase_add(&words, "%.0Lf", value), words;
  for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    snprintf(words.text, sizeof words.text, "%.*Lg", digits, value);
    if ((type == CAIRN_F32 ? strtof(words.text, NULL) : strtod(words.text, NULL)) == value) break;
  }
  return words;
}

static json_t *value_json(long double value, cairn_type type) {
  bool whole = type < CAIRN_F32 && value <= INT64_MAX;
  return whole ? json_integer((json_int_t)value) : report_real((double)value);
}

/* Adds " at lev=3 lat=10 lon=4", and returns those indices. */
static json_t *add_place(phrase *words, const comparison *pair, int64_t total) {
  const datafile_variable *values = compared(pair, 0);
  json_t *indices = json_array();
  int64_t stride = total;
  for (int d = 0; d < values->dim_count; d++) {
    const datafile_dim *along = &pair->files[0]->dims[values->dims[d]];
    stride /= along->length;
    int64_t index = pair->found.at / stride % along->length;
    phrase_add(words, "%s %s=%" PRId64, d ? "" : " at", along->name, index);
    json_array_append_new(indices, json_integer(index));
  }
  return indices;
}

static void note_values(diff_report *report, const comparison *pair) {
  const difference *found = &pair->found;
  const datafile_variable *a = compared(pair, 0), *b = compared(pair, 1);
  int64_t total = shape_volume(a->rank, a->shape);
  bool numeric = is_numeric(&a->type), packed = either_is_packed(pair);
  cairn_type types[] = {packed ? CAIRN_F64 : a->type.type, packed ? CAIRN_F64 : b->type.type};
  phrase words = {""};
  phrase_add(&words, numeric ? ", by at most %g" : ", first", found->largest);
  json_t *at = add_place(&words, pair, total);
  if (numeric)
    phrase_add(&words, " (%s and %s)", value_phrase(found->values[0], types[0]).text,
               value_phrase(found->values[1], types[1]).text);
  json_t *entry = diff_note(report, "values", a->name, "%" PRId64 " of %" PRId64 " values differ%s",
                            found->count, total, numeric || a->dim_count ? words.text : "");
  json_object_update_new(entry, json_pack("{s:I, s:I, s:o}", "count", (json_int_t)found->count,
                                          "total", (json_int_t)total, "at", at));
  if (numeric)
    json_object_update_new(entry,
                           json_pack("{s:o, s:[o, o]}", "largest", report_real(found->largest),
                                     "values", value_json(found->values[0], types[0]),
                                     value_json(found->values[1], types[1])));
}

void diff_note_pair(diff_report *report, const comparison *pair) {
  const datafile_variable *a = compared(pair, 0), *b = compared(pair, 1);
  if (!shapes_agree(pair))
    diff_note(report, "shape", a->name, "the shapes are %s and %s",
              describe_shape(pair->files[0], a).text, describe_shape(pair->files[1], b).text);
  if (pair->allowed.given ? !types_comparable(pair) : !types_equal(&a->type, &b->type))
    diff_note(report, "type", a->name, "the types are %s and %s", a->type.name, b->type.name);
  if (pair->found.count) note_values(report, pair);
}

/* One format keeps as a string what another keeps as characters. */
static bool attributes_equal(const attribute_list *lists[2], const char *name) {
  const datafile_attribute *a = attribute_find(lists[0], name), *b = attribute_find(lists[1], name);
  const char *texts[] = {attribute_text(lists[0], name), attribute_text(lists[1], name)};
  if (texts[0] && texts[1] && a->type.plain != b->type.plain) return !strcmp(texts[0], texts[1]);
  return types_equal(&a->type, &b->type) && a->count == b->count &&
         (!a->count || !memcmp(a->values, b->values, a->count * type_size(a->type.type)));
}

void diff_note_attributes(diff_report *report, const char *field, const attribute_list *lists[2],
                          const char *const paths[2]) {
  for (int side = 0; side < 2; side++)
    for (int n = 0; n < lists[side]->count; n++) {
      const char *name = lists[side]->items[n].name;
      if (!attribute_find(lists[!side], name))
        diff_note(report, "attribute", field, "attribute \"%s\" is only in %s", name, paths[side]);
      else if (!side && !attributes_equal(lists, name))
        diff_note(report, "attribute", field, "attribute \"%s\" differs", name);
    }
}

/* A scale of 1 or an offset of 0 is the same as none. */
void diff_note_packing(diff_report *report, const comparison *pair) {
  static const char *const names[] = {"add_offset", "scale_factor"};
  for (int n = 0; n < LENGTH(names); n++) {
    double a = attribute_number(&compared(pair, 0)->attributes, names[n], n),
           b = attribute_number(&compared(pair, 1)->attributes, names[n], n);
    if (a != b && !(isnan(a) && isnan(b)))
      diff_note(report, "attribute", compared(pair, 0)->name, "%s is %s and %s", names[n],
                value_phrase(a, CAIRN_F64).text, value_phrase(b, CAIRN_F64).text);
  }
}
