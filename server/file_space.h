/* The leader's account of a compressed file, whose windows have no size until they are made. It
 * gives them their places in a fixed order, so that equal states give equal files. */
#ifndef SERVER_FILE_SPACE_H
#define SERVER_FILE_SPACE_H

#include "comm/job_messages.h"
#include "common/plan.h"

typedef struct file_space file_space;

/* A writer has at most `open_windows` requests waiting. */
file_space *file_space_new(const plan *the_plan, int open_windows);
void file_space_free(file_space *space);

void file_space_ask(file_space *space, const space_request *request);
/* After that, gives each request whose turn has come, and its offset in the data of its file. */
bool file_space_grant(file_space *space, space_request *request, int64_t *offset);

#endif
