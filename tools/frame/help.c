/* --help. */
#include "tools/frame/help.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 80, HELP_COLUMN = 26 };

/* Continues a line that holds `column` characters, with a margin of `indent`. */
static void print_wrapped(const char *text, int column, int indent) {
  if (column >= indent && column) column = WIDTH;
  for (bool first = true; *text; first = false, text += strspn(text, " ")) {
    int length = (int)strcspn(text, " ");
    if (column && column + 1 + length > WIDTH) column = 0, putchar('\n');
    int gap = first || !column ? indent - column : 1;
    column += printf("%*s%.*s", gap, "", length, text);
    text += length;
  }
  putchar('\n');
}

void print_overview(void) {
  puts("cairn: " COMMAND_SUMMARY "\n\nusage: cairn SUBCOMMAND [OPTIONS] ...\n"
       "       cairn SUBCOMMAND --help\n       cairn --version | --man | --completion\n");
  for (const subcommand *const *each = subcommands; *each; each++)
    print_wrapped((*each)->summary, printf("  %s", (*each)->name), 12);
  puts("\nExamples:");
  for (const subcommand *const *each = subcommands; *each; each++)
    printf("  cairn %s %s\n", (*each)->name, (*each)->examples[0].arguments);
  putchar('\n');
  print_wrapped(EXIT_STATUSES, 0, 0);
}

void print_help(const subcommand *command) {
  int column = printf("cairn %s:", command->name);
  print_wrapped(command->summary, column, column + 1);
  printf("\nusage: cairn %s [OPTIONS] %s\n\n", command->name, command->operands);
  if (command->details) print_wrapped(command->details, 0, 0), putchar('\n');
  puts("Options:");
  for (const option *each = command->options; each->name; each++)
    print_wrapped(each->help, printf("  --%s %s", each->name, each->value ? each->value : ""),
                  HELP_COLUMN);
  print_wrapped("print this", printf("  --help"), HELP_COLUMN);
  puts("\nExamples:");
  for (const example *each = command->examples; each->arguments; each++) {
    printf("  cairn %s %s\n", command->name, each->arguments);
    print_wrapped(each->purpose, 0, 6);
  }
}
