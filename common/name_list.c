#include "common/name_list.h"

#include <stdio.h>
#include <string.h>

void name_list_add(name_list *list, const char *name) {
  size_t used = strlen(list->text), room = sizeof list->text - used;
  if (list->count++ > list->shown || strlen(name) + sizeof ", \"\"" > room) return;
  snprintf(list->text + used, room, "%s\"%s\"", list->shown++ ? ", " : "", name);
}

name_list_text name_list_format(const name_list *list, const char *noun) {
  name_list_text out;
  char rest[32] = "";
  if (list->count > list->shown)
    snprintf(rest, sizeof rest, " and %d more", list->count - list->shown);
  snprintf(out.text, sizeof out.text, "%.30s%s %s%s", noun, list->count > 1 ? "s" : "", list->text,
           rest);
  return out;
}
