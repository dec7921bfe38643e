/* A progress bar on standard error. It is drawn only on a terminal, and only once a job has lasted
 * long enough to be waited for. There is one bar; any thread may advance it. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include <stdint.h>

void progress_begin(const char *label, int64_t total_bytes);
void progress_add(int64_t bytes);
void progress_end(void);

/* Clears the line for other output. The next advance draws the bar again. */
void progress_erase(void);

#endif
