/* The frame of the `cairn` command. A subcommand is one file that defines a `subcommand`, and one
 * line in SUBCOMMANDS. Parsing, --help, the man page and completion all follow from that. The
 * command reads and writes files only through store/files/.
 *
 *   frame/     options, help, reports, progress, and outputs that appear whole or not at all
 *   reading/   a path as a target, and what a file's header and values mean
 *   writing/   the spec of a new file and its edits, for convert, split and join
 *   checking/  checksums and comparisons, for verify, seal and diff
 *   plotting/  for plot; paint.c is a module of its own, which alone needs libgd
 *   planning/  for plan */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include "common/memory.h"

/* X(name) stands for `const subcommand name_command`, in the order of the help. */
#define SUBCOMMANDS(X)                                                                             \
  X(convert)                                                                                       \
  X(split)                                                                                         \
  X(join)                                                                                          \
  X(inspect)                                                                                       \
  X(verify)                                                                                        \
  X(diff)                                                                                          \
  X(seal)                                                                                          \
  X(ls)                                                                                            \
  X(plot)                                                                                          \
  X(config)                                                                                        \
  X(plan)                                                                                          \
  X(serve)

/* Exit statuses, in rising order of gravity. */
typedef enum { SOUND, DAMAGED, DIFFERENT = DAMAGED, TROUBLE } status;

typedef struct {
  const char *name;    /* without the dashes */
  const char *value;   /* what the help calls its value; NULL if it takes none */
  const char *help;    /* a phrase, with no full stop */
  const char *choices; /* values for completion to offer, with spaces between; may be NULL */
} option;

#define JSON_OPTION                                                                                \
  { "json", NULL, "print the report as JSON", NULL }
#define FORCE_OPTION                                                                               \
  { "force", NULL, "replace the output if it exists", NULL }

typedef struct {
  const char *arguments; /* what follows `cairn NAME` */
  const char *purpose;
} example;

typedef struct invocation invocation;

enum { MANY = 1 << 30 };

typedef struct {
  const char *name;
  const char *operands;    /* as in "IN OUT" */
  int least, most;         /* how many operands; most may be MANY */
  const char *summary;     /* a phrase, with no full stop */
  const char *details;     /* a paragraph, which is wrapped for you; may be NULL */
  const option *options;   /* ends with {0}; --help is implied */
  const example *examples; /* ends with {0} */
  status (*run)(const invocation *call);
} subcommand;

#define DECLARE_SUBCOMMAND(name) extern const subcommand name##_command;
SUBCOMMANDS(DECLARE_SUBCOMMAND)
extern const subcommand *const subcommands[]; /* ends with NULL */

typedef struct {
  const option *option;
  const char *value; /* "" for an option that takes none */
} given_option;

struct invocation {
  const subcommand *command;
  char **operands;
  int operand_count;
  given_option *given; /* in the order typed */
  int given_count;
};

/* The last value given, or NULL. */
const char *option_text(const invocation *call, const char *name);
static inline bool option_given(const invocation *call, const char *name) {
  return option_text(call, name) != NULL;
}

/* These leave *value alone if the option was not given. */
int option_integer(const invocation *call, const char *name, int64_t least, int64_t most,
                   int64_t *value, failure *why);
int option_real(const invocation *call, const char *name, double least, double *value,
                failure *why);

/* Every value of an option that may be repeated, each split at its commas. */
typedef struct {
  char **items;
  int count;
} word_list;
word_list option_words(const invocation *call, const char *name);
void word_list_free(word_list *words);

/* Two numbers from 1, as in "16x90" or "16,90". */
bool parse_pair(const char *text, int *first, int *second);
/* Without the slashes that a shell's completion leaves at its end. The caller frees it. */
char *path_trimmed(const char *path);

/* Prints an error, and gives its status. */
status complain(const failure *why);
static inline status worse(status a, status b) { return MAX(a, b); }

#endif
