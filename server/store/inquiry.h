/* What can be asked of a file with no state to go by. */
#ifndef STORE_INQUIRY_H
#define STORE_INQUIRY_H

#include "common/schema.h"

typedef struct {
  bool of_length;    /* else of an attribute */
  const char *field; /* "" for the file's attributes */
  const char *name;
  cairn_type type;
} question;

/* Puts the length, or the attribute's count and then its values. What is absent has -1. */
int inquiry_answer(const char *path, const question *asked, blob *answer, failure *why);

/* The same from the layout of a file that does not describe itself. */
int inquiry_answer_from(const schema *layout, const question *asked, blob *answer);

#endif
