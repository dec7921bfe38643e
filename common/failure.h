/* An error as the user will see it: a code, and a message that says what, where and what to do. */
#ifndef COMMON_FAILURE_H
#define COMMON_FAILURE_H

#include "common/cairn_types.h"

enum { FAILURE_TEXT = 2048 };

typedef struct {
  int code;
  char message[FAILURE_TEXT];
  int system_error; /* errno; set by FAIL_ERRNO alone, and never sent to another rank */
} failure;

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Returns from the calling function if call fails. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    int try_code = (call);                                                                         \
    if (try_code != CAIRN_OK) return try_code;                                                     \
  } while (0)

/* Records an error and yields its code. A macro, so that analysers can see which code. */
#define FAIL(why, code, ...) (failure_set(why, code, __VA_ARGS__), (code))

/* The same for a system call, adding errno's reason and, where there is one, its remedy. A shortage
 * of memory or descriptors is CAIRN_ERR_MEMORY, and anything else CAIRN_ERR_IO. Neither says that a
 * file is damaged. */
#define FAIL_ERRNO(why, ...)                                                                       \
  (failure_set_errno(why, __VA_ARGS__) == CAIRN_ERR_MEMORY ? CAIRN_ERR_MEMORY : CAIRN_ERR_IO)

/* Whether the system refused, which says nothing about a file and may not last. */
static inline bool is_system_fault(int code) {
  return code == CAIRN_ERR_IO || code == CAIRN_ERR_MEMORY;
}

/* The arguments may include why->message, to add to it. */
void failure_set(failure *why, int code, const char *format, ...) PRINTF_LIKE(3, 4);
int failure_set_errno(failure *why, const char *format, ...) PRINTF_LIKE(2, 3);

/* The first error is the cause; later ones are usually its echoes. */
void failure_keep_first(failure *first, const failure *next);

/* Prints "cairn: ..." on standard error, as one write so that lines never tear. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
