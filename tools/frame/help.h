/* The help, the man page and the completion, which main.c prints from the table of subcommands. */
#ifndef TOOLS_HELP_H
#define TOOLS_HELP_H

#include "tools/command.h"

#define COMMAND_SUMMARY "convert, inspect and check model restarts"
#define EXIT_STATUSES                                                                              \
  "The exit status is 0 for success, 1 if something differs or is damaged, and 2 for any other "   \
  "error."

void print_overview(void);
void print_help(const subcommand *command);
void print_man_page(void);
void print_completion(void);

#endif
