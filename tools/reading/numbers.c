#include "tools/reading/numbers.h"

#include "common/values.h"
#include "tools/reading/visit.h"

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

double number_read(const dataset *file, int variable, int64_t index) {
  const dataset_variable *values = &file->variables[variable];
  workspace space = {0};
  const char *value;
  double number = NAN;
  if (is_numeric(&values->type) && values->rank < 2 && index >= 0 &&
      index < shape_volume(values->rank, values->shape) &&
      !dataset_read(file, variable, &(box){values->rank, {index}, {1}}, &space, &value, NULL,
                    &(failure){0}))
    numbers_load(&number, value, values->type.type, 1);
  workspace_free(&space);
  return number;
}

fillers fillers_of(const dataset_variable *variable) {
  static const char *const names[] = {"_FillValue", "missing_value"};
  fillers all = {{NAN, NAN}};
  /* The default of a narrower type may well be a true value. */
  if (variable->type.size >= 4)
    numbers_load(all.values, default_fill(variable->type.type), variable->type.type, 1);
  for (int n = 0; n < LENGTH(names); n++) {
    const dataset_attribute *found = attribute_find(&variable->attributes, names[n]);
    if (!found || !found->count || !is_numeric(&found->type)) continue;
    numbers_load(&all.values[n], found->values, found->type.type, 1);
    /* Files often give a float's missing_value as a double. */
    if (variable->type.type == CAIRN_F32) all.values[n] = (float)all.values[n];
  }
  return all;
}
