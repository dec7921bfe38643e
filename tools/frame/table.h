/* Text in columns, for the reports of subcommands. A table owns its cells. */
#ifndef TOOLS_TABLE_H
#define TOOLS_TABLE_H

#include "tools/command.h"

typedef struct {
  const char *alignment; /* 'l' or 'r' for each column */
  char **cells;          /* row by row */
  int count;
} table;

void table_add(table *rows, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints it as `tell` would, and frees it. */
void table_finish(const invocation *call, table *rows);
void table_free(table *rows);

#endif
