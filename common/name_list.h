/* A list of names for a message. Start it as {0}. */
#ifndef COMMON_NAME_LIST_H
#define COMMON_NAME_LIST_H

#include "common/failure.h"

typedef struct {
  int count, shown;
  char text[FAILURE_TEXT / 2];
} name_list;

/* A name for which there is no room is only counted. */
void name_list_add(name_list *list, const char *name);

/* With the noun "field": `field "T"`, or `fields "T", "Q" and 3 more`. */
typedef struct {
  char text[sizeof(name_list) + 64];
} name_list_text;
name_list_text name_list_format(const name_list *list, const char *noun);

#endif
