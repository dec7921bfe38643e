#include "tools/frame/table.h"

#include "tools/frame/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A wider cell pushes the rest of its own row along, and leaves the other rows narrow. */
enum { WIDEST_COLUMN = 48 };

void table_add(table *rows, const char *format, ...) {
  char text[FAILURE_TEXT];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  *APPEND_POINTER(rows->cells, rows->count) = text_copy(text);
}

/* In characters, of which UTF-8 spreads some over several bytes. */
static int width_of(const char *text) {
  int width = 0;
  for (; *text; text++) width += (*text & 0xc0) != 0x80;
  return width;
}

void table_finish(const invocation *call, table *rows) {
  int columns = (int)strlen(rows->alignment), *widths = NEW(int, columns), owed = 0;
  for (int n = 0; n < rows->count; n++) {
    int width = width_of(rows->cells[n]);
    if (width <= WIDEST_COLUMN) widths[n % columns] = MAX(widths[n % columns], width);
  }
  for (int n = 0; n < rows->count; n++) {
    int column = n % columns, spare = MAX(widths[column] - width_of(rows->cells[n]), 0);
    int before = rows->alignment[column] == 'r' ? spare : 0;
    if (*rows->cells[n]) tell(call, "%*s%s", owed + before, "", rows->cells[n]);
    owed = (*rows->cells[n] ? 0 : owed + before) + spare - before + 2;
    if (column == columns - 1) owed = 0, tell(call, "\n");
  }
  free(widths);
  table_free(rows);
}

void table_free(table *rows) {
  for (int n = 0; n < rows->count; n++) free(rows->cells[n]);
  free(rows->cells);
  *rows = (table){.alignment = rows->alignment};
}
