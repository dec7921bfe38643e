/* The man page and bash's completion. */
#include "tools/frame/help.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* As troff text, in which nothing may pass for a request or turn into a typographer's mark. */
static void put_roff(const char *before, const char *text, const char *after) {
  printf("%s\\&", before);
  for (; *text; text++) {
    const char *special = strchr("\\-'`", *text);
    if (special)
      fputs(*text == '\\'  ? "\\e"
            : *text == '-' ? "\\-"
            : *text == '`' ? "\\(ga"
                           : "\\(aq",
            stdout);
    else
      putchar(*text);
  }
  fputs(after, stdout);
}

static void print_section(const subcommand *command) {
  printf(".SS cairn %s ", command->name);
  put_roff("", command->operands, "\n");
  printf("%c", toupper(*command->summary));
  put_roff("", command->summary + 1, ".\n");
  if (command->details) put_roff("", command->details, "\n");
  for (const option *each = command->options; each->name; each++) {
    put_roff(".TP\n\\fB\\-\\-", each->name, "\\fR");
    put_roff(" \\fI", each->value ? each->value : "", "\\fR\n");
    put_roff("", each->help, "\n");
  }
  for (const example *each = command->examples; each->arguments; each++) {
    printf(".TP\n$ cairn %s ", command->name);
    put_roff("", each->arguments, "\n");
    put_roff("", each->purpose, "\n");
  }
}

void print_man_page(void) {
  puts(".TH CAIRN 1 \"\" \"Cairn " CAIRN_VERSION "\" \"User Commands\"\n"
       ".SH NAME\ncairn \\- " COMMAND_SUMMARY "\n"
       ".SH SYNOPSIS\n.B cairn\n.I SUBCOMMAND\n.RI [ OPTIONS ]\\ ...\n.br\n"
       ".B cairn\n.RI [ SUBCOMMAND ]\n.B \\-\\-help\n.br\n"
       ".B cairn\n.BR \\-\\-version \" | \" \\-\\-man \" | \" \\-\\-completion\n"
       ".SH DESCRIPTION\n"
       "It works on the restarts of any model, and only serve needs mpirun.\n"
       "An output appears whole or not at all.\n"
       ".SH SUBCOMMANDS");
  for (const subcommand *const *each = subcommands; *each; each++) print_section(*each);
  puts(".SH EXIT STATUS\n" EXIT_STATUSES);
}

static void print_cases(const subcommand *command) {
  for (const option *each = command->options; each->name; each++)
    if (each->choices)
      printf("    '%s --%s') words='%s' ;;\n", command->name, each->name, each->choices);
  printf("    '%s '*) [[ $word == -* ]] && words='", command->name);
  for (const option *each = command->options; each->name; each++) printf("--%s ", each->name);
  puts("--help' ;;");
}

/* Where it offers nothing, bash offers files. bash makes a word of the = in --format=cdf5. */
void print_completion(void) {
  fputs("_cairn() {\n"
        "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
        "  [[ $word == = ]] && word=\n"
        "  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
        "  case \"${COMP_WORDS[1]} $before\" in\n",
        stdout);
  for (const subcommand *const *each = subcommands; *each; each++) print_cases(*each);
  fputs("  esac\n  ((COMP_CWORD == 1)) && words='", stdout);
  for (const subcommand *const *each = subcommands; *each; each++) printf("%s ", (*each)->name);
  puts("--help --version'\n"
       "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
       "}\n"
       "complete -o default -F _cairn cairn");
}
