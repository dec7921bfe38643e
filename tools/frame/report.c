#include "tools/frame/report.h"

#include "tools/frame/progress.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

void tell(const invocation *call, const char *format, ...) {
  if (option_given(call, "json")) return;
  progress_erase();
  va_list args;
  va_start(args, format);
  vprintf(format, args);
  va_end(args);
}

void report_finish(const invocation *call, json_t *document) {
  if (option_given(call, "json")) {
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
  }
  json_decref(document);
}

json_t *report_text(const char *text) {
  json_t *value = text ? json_string(text) : json_null();
  if (value || !text) return value;
  char *plain = text_copy(text);
  for (char *at = plain; *at; at++)
    if (*at & 0x80) *at = '?';
  value = json_string(plain);
  free(plain);
  return value;
}

json_t *report_real(double value) {
  if (isfinite(value)) return json_real(value);
  return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *report_clock(const cairn_clock *clock) {
  if (!clock) return json_null();
  return json_pack("{s:I, s:o}", "step", (json_int_t)clock->step, "date",
                   report_text(clock->month ? date_format(clock, 'T').text : NULL));
}

size_label size_format(int64_t bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  double size = (double)bytes;
  int unit = 0;
  for (; size >= 999.95; unit++) size /= 1000;
  size_label label;
  snprintf(label.text, sizeof label.text, "%.*f %s", unit > 0, size, units[unit]);
  return label;
}
