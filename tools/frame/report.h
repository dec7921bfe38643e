/* Every subcommand's report, as lines for a person or as one JSON document for a program. */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include "common/calendar.h"
#include "tools/command.h"

#include <jansson.h>

/* Prints on standard output, unless --json was given. */
void tell(const invocation *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints the document if --json was given, and frees it either way. */
void report_finish(const invocation *call, json_t *document);

/* Unlike jansson's own, these never fail. Text that is not UTF-8 has its high bytes replaced by
 * '?', and NULL is null. NaN and the infinities become "nan", "inf" and "-inf". */
json_t *report_text(const char *text);
json_t *report_real(double value);

/* Its step and date; null for NULL. */
json_t *report_clock(const cairn_clock *clock);

/* As in "1.5 GB". */
typedef struct {
  char text[24];
} size_label;
size_label size_format(int64_t bytes);

#endif
