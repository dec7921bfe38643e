/* What can be asked of a file's header when there is no state to go by, and the answer. */
#ifndef COMMON_QUESTION_H
#define COMMON_QUESTION_H

#include "common/cairn_types.h"

typedef struct {
  bool of_length;    /* else of an attribute */
  const char *field; /* "" for the file's attributes */
  const char *name;
  cairn_type type; /* in which an attribute is wanted */
  bool lenient;    /* one that cannot be given so counts as absent */
} question;

/* A length, or an attribute. */
typedef struct {
  int64_t count;   /* -1 if there is no such thing */
  bool plain_type; /* one of Cairn's; else there are no values */
  cairn_type type;
  char *values; /* with WIDEST_TYPE bytes for each; the caller frees them */
} header_item;

#endif
