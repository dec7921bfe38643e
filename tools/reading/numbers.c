#include "tools/reading/numbers.h"

#include "common/values.h"
#include "config/scan.h"

#include <math.h>
#include <string.h>

void numbers_load(double *out, const char *values, cairn_type type, int64_t count) {
  if (type == CAIRN_F32) { /* common enough to want a loop that the compiler can widen */
    float single;
    for (int64_t n = 0; n < count; n++) out[n] = *(float *)memcpy(&single, values + 4 * n, 4);
    return;
  }
  memcpy(out, values, count * type_size(type));
  values_convert((char *)out, count, type == CAIRN_TEXT ? CAIRN_U8 : type, CAIRN_F64);
}

long double number_exact(const char *value, cairn_type type) {
  union {
    int64_t whole;
    uint64_t bits;
    double real;
  } number;
  if (type == CAIRN_I64 || type == CAIRN_U64)
    memcpy(&number, value, sizeof number);
  else
    numbers_load(&number.real, value, type, 1);
  if (type == CAIRN_I64) return number.whole;
  return type == CAIRN_U64 ? (long double)number.bits : number.real;
}

int number_read(const datafile *file, int variable, int64_t index, double *number, failure *why) {
  const datafile_variable *values = &file->variables[variable];
  *number = NAN;
  if (!is_numeric(&values->type) || values->rank > 1 || index < 0 ||
      index >= shape_volume(values->rank, values->shape))
    return CAIRN_OK;
  workspace space = {0};
  const char *value;
  box one = {values->rank, {index}, {1}};
  int code = datafile_read(file, variable, &one, &space, &value, NULL, why);
  encoding how = encoding_of(values);
  if (!code) *number = unpack(&how, (double)number_exact(value, values->type.type));
  workspace_free(&space);
  return is_system_fault(code) ? code : CAIRN_OK;
}

double attribute_number(const attribute_list *list, const char *name, double otherwise) {
  const datafile_attribute *item = attribute_find(list, name);
  if (!item || !item->count || !is_numeric(&item->type)) return otherwise;
  return (double)number_exact(item->values, item->type.type);
}

bool attribute_value_as(const datafile_attribute *item, int64_t n, const datafile_type *type,
                        void *out) {
  if (!item || n >= item->count || !item->type.plain || !type->plain ||
      is_numeric(&item->type) != is_numeric(type))
    return false;
  char value[WIDEST_TYPE];
  memcpy(value, (char *)item->values + n * item->type.size, item->type.size);
  if (!values_convert(value, 1, item->type.type, type->type)) return false;
  memcpy(out, value, type->size);
  return true;
}

static void add_fillers(encoding *how, const datafile_variable *variable, const char *name) {
  const datafile_attribute *item = attribute_find(&variable->attributes, name);
  if (!item || !is_numeric(&item->type)) return;
  for (int64_t n = 0; n < item->count && how->filler_count < MOST_FILLERS; n++) {
    double x = (double)number_exact((char *)item->values + n * item->type.size, item->type.type);
    /* Files often give a float's missing_value as a double. */
    how->fillers[how->filler_count++] = variable->type.type == CAIRN_F32 ? (float)x : x;
  }
}

encoding encoding_of(const datafile_variable *variable) {
  const datafile_type *type = &variable->type;
  if (!is_numeric(type)) return (encoding){.scale = 1};
  encoding how = {.scale = attribute_number(&variable->attributes, "scale_factor", 1),
                  .offset = attribute_number(&variable->attributes, "add_offset", 0)};
  const char *is_unsigned = attribute_text(&variable->attributes, "_Unsigned");
  if (is_unsigned && is_one_of(is_unsigned, "true") && type->type < CAIRN_F32)
    how.wrap = ldexp(1, 8 * type->size);
  add_fillers(&how, variable, "_FillValue");
  /* The default of a narrower type may well be a true value. */
  if (!how.filler_count && type->size >= 4)
    numbers_load(&how.fillers[how.filler_count++], default_fill(type->type), type->type, 1);
  add_fillers(&how, variable, "missing_value");
  return how;
}
