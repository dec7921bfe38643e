/* Answers questions about a file's lengths and attributes. */
#ifndef STORE_INQUIRY_H
#define STORE_INQUIRY_H

#include "store/formats/format.h"

void question_put(blob *message, const question *asked);

/* Takes the rest of `questions`, as question_put wrote them, and answers all from one opening of
 * the file, whose version it gives. For each it puts the length, or the attribute's count and then
 * its values. What is absent has -1.
 *
 * `layout` is for a file that does not describe itself. With `checked`, the file must still be that
 * version. Both may be NULL. */
int inquiry_answer(const char *path, const schema *layout, const file_version *checked,
                   blob *questions, blob *answers, file_version *version, failure *why);

/* The same where there is no file. */
void inquiry_answer_absent(blob *questions, blob *answers);

#endif
