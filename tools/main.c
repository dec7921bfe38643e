/* The cairn command: finds the subcommand, parses its options and runs it. It needs no mpirun. */
#include "store/files/reader.h"
#include "tools/frame/help.h"
#include "tools/frame/progress.h"
#include "tools/frame/shortage.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST_SUBCOMMAND(name) &name##_command,
const subcommand *const subcommands[] = {SUBCOMMANDS(LIST_SUBCOMMAND) NULL};

status complain(const failure *why) {
  progress_erase();
  fflush(stdout);
  say("%s", why->message);
  return why->code == CAIRN_ERR_DAMAGED || why->code == CAIRN_ERR_CHECKSUM ? DAMAGED : TROUBLE;
}

/* What getopt_long returns for the first option of a subcommand; it is beyond any letter. */
enum { FIRST_OPTION = 256 };

static struct option *getopt_table(const option *options) {
  struct option *table = NULL;
  int count = 0;
  for (int n = 0; options[n].name; n++)
    *APPEND(table, count) =
        (struct option){options[n].name, options[n].value ? required_argument : no_argument, NULL,
                        FIRST_OPTION + n};
  *APPEND(table, count) = (struct option){"help", no_argument, NULL, 'h'};
  *APPEND(table, count) = (struct option){0};
  return table;
}

/* Returns 'h' for --help, '?' once getopt has named a bad option, or -1. */
static int parse(invocation *call, int argc, char **argv) {
  struct option *table = getopt_table(call->command->options);
  int found;
  argv[0] = "cairn"; /* with which getopt begins its messages */
  while ((found = getopt_long(argc, argv, "h", table, NULL)) >= FIRST_OPTION)
    *APPEND(call->given, call->given_count) =
        (given_option){&call->command->options[found - FIRST_OPTION], optarg ? optarg : ""};
  call->operands = argv + optind;
  call->operand_count = argc - optind;
  free(table);
  return found;
}

static status run(const subcommand *command, int argc, char **argv) {
  invocation call = {.command = command};
  /* A writer's crash must reach the launcher as one, so that it ends the job. */
  if (command != &serve_command) shortage_watch();
  int found = parse(&call, argc, argv);
  status outcome = found == 'h' ? SOUND : TROUBLE;
  if (found == 'h')
    print_help(command);
  else if (found < 0 && (call.operand_count < command->least || call.operand_count > command->most))
    say("usage: cairn %s [OPTIONS] %s; see `cairn %s --help`", command->name, command->operands,
        command->name);
  else if (found < 0)
    outcome = command->run(&call);
  free(call.given);
  return outcome;
}

static status dispatch(int argc, char **argv) {
  if (argc < 1) return say("usage: cairn SUBCOMMAND ...; see `cairn --help`"), TROUBLE;
  bool wants_help = !strcmp(*argv, "--help") || !strcmp(*argv, "-h") || !strcmp(*argv, "help");
  if (wants_help && argc == 1) return print_overview(), SOUND;
  if (!strcmp(*argv, "--version")) return puts("cairn " CAIRN_VERSION), SOUND;
  if (!strcmp(*argv, "--man")) return print_man_page(), SOUND;
  if (!strcmp(*argv, "--completion")) return print_completion(), SOUND;
  const char *name = argv[wants_help];
  for (const subcommand *const *each = subcommands; *each; each++)
    if (!strcmp(name, (*each)->name))
      return wants_help ? (print_help(*each), SOUND) : run(*each, argc, argv);
  say("there is no subcommand \"%s\"; see `cairn --help`", name);
  return TROUBLE;
}

int main(int argc, char **argv) {
  datafile_prepare_process();
  signal(SIGXFSZ, SIG_IGN); /* so that `ulimit -f` is an error like a full disk */
  status outcome = dispatch(argc - 1, argv + 1);
  if (!fflush(stdout) && !ferror(stdout)) return (int)outcome;
  failure why;
  failure_set_errno(&why, "cannot write the report");
  return (int)complain(&why);
}
