#include "config/keys.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* *key is the nearest one even when this fails. */
static int find_key(const char *name, int *key, failure *why) {
  choice names[KEY_COUNT + 1] = {0};
  for (int i = 0; i < KEY_COUNT; i++) names[i] = (choice){SETTING_KEYS[i].name, i};
  int64_t nearest;
  int code = choose(name, names, "setting", &nearest, why);
  *key = (int)nearest;
  return code;
}

bool resembles_key(const char *name) {
  int key;
  find_key(name, &key, &(failure){0});
  const char *nearest = SETTING_KEYS[key].name;
  return slips_between(name, nearest) <= MIN((int)strlen(nearest) / 4, 2);
}

static int claim(answers *all, answer_source source, const char *name, key_answer **to,
                 failure *why) {
  int key;
  TRY(find_key(name, &key, why));
  *to = &all->to[key][source];
  if (!(*to)->where) return CAIRN_OK;
  return REFUSE(why, "\"%s\" is already set at %s; remove one of the two", SETTING_KEYS[key].name,
                (*to)->where);
}

key_answer *answers_open(answers *all, answer_source source, const char *name, const char *where) {
  failure why;
  key_answer *to;
  int code = claim(all, source, name, &to, &why);
  if (code == CAIRN_OK) {
    to->where = text_copy(where);
    return to;
  }
  blame(code, &why, "%s", where);
  failure_keep_first(&all->first, &why);
  return NULL;
}

void answer_add(key_answer *to, const char *where, const char *text) {
  *APPEND(to->items, to->count) = (answer_item){text_copy(where), text_copy(text)};
}

void answers_give(answers *all, answer_source source, const char *name, const char *where,
                  const char *text) {
  key_answer *to = answers_open(all, source, name, where);
  if (to) answer_add(to, where, text);
}

bool answers_have(const answers *all, const char *name) {
  int key;
  find_key(name, &key, &(failure){0});
  return all->to[key][FROM_FILE].where || all->to[key][FROM_ENVIRONMENT].where;
}

static char *trim(char *text) {
  static const char blanks[] = " \t\r\n";
  text += strspn(text, blanks);
  size_t length = strlen(text);
  while (length && strchr(blanks, text[length - 1])) text[--length] = '\0';
  return text;
}

/* A list in one piece of text, with or without YAML's brackets. */
static int set_each(const setting_key *key, char *text, settings *out, failure *why) {
  size_t length = strlen(text);
  if (text[0] == '[' && text[length - 1] == ']') text[0] = text[length - 1] = ' ';
  bool several = strchr(text, ',');
  for (char *item; (item = strsep(&text, key->separators));)
    if (*(item = trim(item)) && key->set(out, item, why))
      return REFUSE(why, "%s%s", why->message, several ? " (each comma starts a new item)" : "");
  return CAIRN_OK;
}

const key_answer *answers_winner(const answers *all, int key) {
  for (int source = SOURCE_COUNT - 1; source >= 0; source--)
    if (all->to[key][source].where) return &all->to[key][source];
  return NULL;
}

static int apply_key(const setting_key *key, const key_answer *winner, settings *out,
                     failure *why) {
  if (!winner) return key->set(out, key->initial, why);
  if (!key->separators && winner->count != 1)
    return REFUSE(why, "%s: %s: give one value, such as \"%s\"; this has %s", winner->where,
                  key->name, key->initial, winner->count ? "several" : "none");
  for (int i = 0; i < winner->count; i++) {
    char *copy = text_copy(winner->items[i].text), *text = trim(copy);
    int code = key->separators ? set_each(key, text, out, why) : key->set(out, text, why);
    free(copy);
    TRY(blame(code, why, "%s: %s", winner->items[i].where, key->name));
  }
  return CAIRN_OK;
}

int answers_apply(answers *all, settings *out, failure *why) {
  for (int key = 0; key < KEY_COUNT; key++)
    if (apply_key(&SETTING_KEYS[key], answers_winner(all, key), out, why))
      failure_keep_first(&all->first, why);
  *why = all->first;
  return why->code;
}

void answers_free(answers *all) {
  for (int key = 0; key < KEY_COUNT; key++)
    for (key_answer *to = all->to[key]; to < all->to[key] + SOURCE_COUNT; to++) {
      for (int i = 0; i < to->count; i++) {
        free(to->items[i].where);
        free(to->items[i].text);
      }
      free(to->items);
      free(to->where);
    }
}
