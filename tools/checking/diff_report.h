/* What `cairn diff` says of one pair of files. diff.c owns the report and its entries. */
#ifndef TOOLS_DIFF_REPORT_H
#define TOOLS_DIFF_REPORT_H

#include "tools/checking/compare.h"
#include "tools/frame/report.h"

typedef struct {
  const invocation *call;
  const char *state; /* NULL unless two sets are compared */
  json_t *entries;   /* one for each difference */
} diff_report;

/* Adds a line and an entry, which it returns. `field` is NULL for what is not a field's. */
json_t *diff_note(diff_report *report, const char *kind, const char *field, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Notes how a pair differs in shape, type and values, if it does. */
void diff_note_pair(diff_report *report, const comparison *pair);

/* Equal values that are packed differently stand for different numbers. */
void diff_note_packing(diff_report *report, const comparison *pair);

/* `field` is NULL for a file's own. `paths` are the two files'. */
void diff_note_attributes(diff_report *report, const char *field, const attribute_list *lists[2],
                          const char *const paths[2]);

#endif
