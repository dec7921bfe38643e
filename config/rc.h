/* Reads ESMF's resource files: lines of "KEY: tokens". An rc_file holds its own text and no
 * pointer, so it can be broadcast as bytes and needs no freeing. */
#ifndef CONFIG_RC_H
#define CONFIG_RC_H

#include "common/failure.h"

enum {
  RC_TEXT_LIMIT = 256 << 10, /* without comments and blank lines; ESMF's own limit */
  RC_LINE_LIMIT = 32768,
  RC_TOKEN = 4097 /* one more than a path may have, so that a longer one is seen to be too long */
};

typedef struct {
  char path[512]; /* for messages */
  /* Each line of the file, without its comment and outer blanks, and ending in a newline. */
  char text[RC_TEXT_LIMIT + RC_LINE_LIMIT + 1];
} rc_file;

/* A line with a key. It points into its rc_file. */
typedef struct {
  int line; /* from 1; 0 if the key is absent */
  const char *key;
  int key_length;
  const char *rest; /* the tokens not yet taken */
} rc_entry;

/* After an unclosed quote, which is an error, the other lines are still there. */
int rc_parse(rc_file *rc, const char *path, const char *text, failure *why);

/* Steps an entry that starts zeroed through the lines that are not empty. The key is all that
 * precedes the first colon, or the whole line. */
bool rc_next(const rc_file *rc, rc_entry *entry);

/* Finds the first line that starts with "key:". With a component (which may be NULL), tries MAPL's
 * order: COMP_KEY, then b_KEY if COMP is a:b, then KEY, then COMP.KEY. Refuses a line that has no
 * value, or an unfilled placeholder in or before it. */
int rc_find(const rc_file *rc, const char *component, const char *key, rc_entry *entry,
            failure *why);

/* Refuses @NAME, ${NAME}, $NAME and >>>NAME<<< in an entry's line. */
int rc_check_filled(const rc_file *rc, const rc_entry *entry, failure *why);

/* Takes the entry's next token, without its quotes. */
bool rc_token(rc_entry *entry, char token[RC_TOKEN]);

/* Takes the next token as a real, not below `least`, and rounds it. */
int rc_take_integer(const rc_file *rc, rc_entry *entry, int least, int *value, failure *why);

/* rc_find, and then the first token. An absent key leaves *value alone. */
int rc_integer(const rc_file *rc, const char *component, const char *key, int least, int *value,
               failure *why);
int rc_logical(const rc_file *rc, const char *component, const char *key, bool *value,
               failure *why);

/* Puts "path:line: KEY: " before the message of a failed call, and yields its code. */
int rc_blame(int code, failure *why, const rc_file *rc, const rc_entry *entry);

#endif
