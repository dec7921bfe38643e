/* Loads the settings: the defaults, then a file, then the environment.
 *
 * The file may be the model's own, with keys that imply some of Cairn's. An adapter reads those
 * through a dialect. */
#ifndef CONFIG_LOAD_H
#define CONFIG_LOAD_H

#include "config/yaml_file.h"

/* Each kind of file is read in two steps. The first gives answers to Cairn's own keys. The second
 * follows answers_apply, when the calendar is known. */
typedef struct {
  size_t size; /* of the dialect's own settings, a struct whose first member is Cairn's */
  bool (*owns_rc_line)(const rc_entry *entry);
  void (*answer_rc)(settings *out, answers *all);
  int (*read_rc)(settings *out, failure *why);
  /* Returns whether the file is the model's, in which keys unlike Cairn's are no error. */
  bool (*answer_yaml)(settings *out, yaml_file *file, answers *all);
  int (*read_yaml)(settings *out, yaml_file *file, failure *why);
} settings_dialect;

/* `out` has the dialect's size, and path may be NULL. Even when this fails, return_errors is what
 * the user asked for, as far as that can be read. A file is YAML, unless its name has ".rc" in it
 * and does not end in .yaml or .yml. */
int settings_load(settings *out, const settings_dialect *dialect, const char *path, failure *why);

/* The same, which also leaves what each source said in `all`. Free that even if this fails. */
int settings_trace(settings *out, const settings_dialect *dialect, const char *path, answers *all,
                   failure *why);

/* The same from a file's bytes, and a list of NAME=value that ends with NULL or is NULL. */
int settings_parse(settings *out, const settings_dialect *dialect, const char *path,
                   const char *bytes, size_t size, char *const *environment, failure *why);

/* Undoes what editors and web pages add: a byte-order mark, CR, and no-break spaces. The caller
 * frees *text. */
int clean_text(const char *bytes, size_t size, char **text, failure *why);

#endif
