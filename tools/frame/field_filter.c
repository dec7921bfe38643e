#include "tools/frame/field_filter.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

field_filter field_filter_make(const invocation *call) {
  field_filter chosen = {option_words(call, "select"), option_words(call, "drop"), NULL};
  chosen.matched = NEW(bool, chosen.wanted.count + chosen.dropped.count);
  return chosen;
}

/* A name may itself hold brackets. */
static bool matches(const char *pattern, const char *field) {
  return !strcmp(pattern, field) || !fnmatch(pattern, field, 0);
}

bool field_filter_has(field_filter *chosen, const char *field) {
  bool has = !chosen->wanted.count;
  for (int n = 0; n < chosen->wanted.count; n++)
    if (matches(chosen->wanted.items[n], field)) has = chosen->matched[n] = true;
  bool *dropped = chosen->matched + chosen->wanted.count;
  for (int n = 0; n < chosen->dropped.count; n++)
    dropped[n] |= matches(chosen->dropped.items[n], field);
  return has && !field_filter_drops(chosen, field);
}

bool field_filter_drops(const field_filter *chosen, const char *field) {
  for (int n = 0; n < chosen->dropped.count; n++)
    if (matches(chosen->dropped.items[n], field)) return true;
  return false;
}

int field_filter_check(const field_filter *chosen, const char *path, failure *why) {
  for (int n = 0; n < chosen->wanted.count; n++)
    if (!chosen->matched[n]) return refuse_field(path, chosen->wanted.items[n], why);
  for (int n = 0; n < chosen->dropped.count; n++)
    if (!chosen->matched[chosen->wanted.count + n])
      return refuse_field(path, chosen->dropped.items[n], why);
  return CAIRN_OK;
}

void field_filter_free(field_filter *chosen) {
  word_list_free(&chosen->wanted);
  word_list_free(&chosen->dropped);
  free(chosen->matched);
}

int refuse_field(const char *path, const char *field, failure *why) {
  return FAIL(why, CAIRN_ERR_USAGE, "%s has no field \"%s\"; `cairn inspect` lists them", path,
              field);
}
