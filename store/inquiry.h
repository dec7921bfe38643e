/* Answers a model's questions about a file's lengths and attributes. The leader calls it on the
 * metadata thread. It opens and closes the file itself. */
#ifndef STORE_INQUIRY_H
#define STORE_INQUIRY_H

#include "store/formats/format.h"

/* The caller fills in the first group of members, and frees the answers' values. */
typedef struct {
  const question *questions;
  int count;
  header_item *answers; /* each starts as absent, and gets the type that was asked for */

  file_version version; /* of the file that answered */
} inquiry;

/* Answers all from one opening of the file. `layout` is for a file that does not describe itself.
 * With `checked`, the file must still be that version. Both may be NULL. */
int inquiry_answer(inquiry *asked, const char *path, const schema *layout,
                   const file_version *checked, failure *why);

#endif
