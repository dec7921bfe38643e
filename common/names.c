#include "common/names.h"

#include "common/memory.h"

#include <jansson.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  int number;
} numbered_name;

static int by_name(const void *a, const void *b) {
  return strcmp(((const numbered_name *)a)->name, ((const numbered_name *)b)->name);
}

void names_add(names *index, const char *name, int number) {
  size_t size = strlen(name) + 1;
  numbered_name *added = allocate(1, sizeof *added + size);
  *added = (numbered_name){memcpy(added + 1, name, size), number};
  numbered_name **found = require_memory(tsearch(added, &index->tree, by_name));
  if (*found != added) free(added);
}

int names_find(const names *index, const char *name) {
  numbered_name **found = tfind(&(numbered_name){name, 0}, &index->tree, by_name);
  return found ? (*found)->number : -1;
}

void names_free(names *index) {
  tdestroy(index->tree, free);
  index->tree = NULL;
}

bool is_utf8(const char *text) {
  json_t *string = json_string(text);
  json_decref(string);
  return string != NULL;
}

static bool may_start_name(unsigned char c) {
  return c >= 128 || c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

int name_check(const char *kind, const char *name, failure *why) {
  if (!name || !*name) return FAIL(why, CAIRN_ERR_USAGE, "every %s needs a name", kind);
  size_t length = strnlen(name, NAME_LIMIT + 1);
  if (length > NAME_LIMIT)
    return FAIL(why, CAIRN_ERR_USAGE, "%s \"%.40s...\": use a name of at most %d bytes", kind, name,
                NAME_LIMIT);
  bool legal = may_start_name(name[0]) && name[length - 1] != ' ' && is_utf8(name);
  for (size_t i = 0; i < length; i++)
    if ((unsigned char)name[i] < ' ' || name[i] == 127 || name[i] == '/') legal = false;
  if (legal) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "%s \"%s\": use a name that starts with a letter, digit or \"_\", in UTF-8, with no "
              "\"/\", control character or closing blank",
              kind, name);
}
