/* What a model may ask of a file before it has allocated anything. */
#ifndef STORE_INQUIRY_H
#define STORE_INQUIRY_H

#include "common/blob.h"

typedef struct {
  bool of_length;    /* else of an attribute */
  const char *field; /* "" for the file's attributes */
  const char *name;
  cairn_type type;
} question;

/* Puts the length, or the attribute's count and then its values. What is absent has -1. */
int inquiry_answer(const char *path, const question *asked, blob *answer, failure *why);

#endif
