/* The table of settings, and the answers that files and the environment give to it. Readers only
 * collect text, of which `answers` keeps its own copies. That is parsed once the winner for each
 * key is known. */
#ifndef CONFIG_KEYS_H
#define CONFIG_KEYS_H

#include "config/scan.h"
#include "config/settings.h"

typedef struct {
  const char *name;
  const char *initial; /* the default, as a user would write it */
  int (*set)(settings *out, const char *text, failure *why);
  const char *separators; /* of a list's items; NULL if the key takes one value */
} setting_key;

enum { KEY_COUNT = 26 };

/* In the order in which they are applied. */
extern const setting_key SETTING_KEYS[KEY_COUNT];

/* A later source wins. */
typedef enum { FROM_MODELS_KEYS, FROM_FILE, FROM_ENVIRONMENT, SOURCE_COUNT } answer_source;

typedef struct {
  char *where, *text;
} answer_item;

typedef struct {
  char *where; /* "cairn.yaml:4" or "CAIRN_KEEP"; NULL if the source is silent */
  answer_item *items;
  int count;
} key_answer;

/* Starts zeroed. Readers carry on after an error, so that on_error is still found. */
typedef struct {
  key_answer to[KEY_COUNT][SOURCE_COUNT];
  failure first;
} answers;

/* Whether a name that may well be someone else's is a key, or a slip away from one. */
bool resembles_key(const char *name);

/* Yields NULL, and records the error, for a name that is unknown or that the source has given. */
key_answer *answers_open(answers *all, answer_source source, const char *name, const char *where);
void answer_add(key_answer *to, const char *where, const char *text);

/* Both of those, for one value. */
void answers_give(answers *all, answer_source source, const char *name, const char *where,
                  const char *text);

/* Whether the user set this key of Cairn's. */
bool answers_have(const answers *all, const char *name);

/* NULL if the key has its default. */
const key_answer *answers_winner(const answers *all, int key);

/* Sets every key from its winning answer or its default. Yields the first error of all. */
int answers_apply(answers *all, settings *out, failure *why);
void answers_free(answers *all);

#endif
