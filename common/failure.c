#include "common/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(text, format)                                                                  \
  va_list args;                                                                                    \
  va_start(args, format);                                                                          \
  vsnprintf(text, sizeof(text), format, args);                                                     \
  va_end(args)

void failure_set(failure *why, int code, const char *format, ...) {
  char text[FAILURE_TEXT];
  FORMAT_INTO(text, format);
  why->code = code;
  memcpy(why->message, text, strlen(text) + 1);
}

static const char *remedy_for(int error) {
  switch (error) {
  case ENOSPC:
  case EDQUOT: return "; free some space, or write elsewhere";
  case EACCES:
  case EPERM:
  case EROFS: return "; check the permissions, or choose another path";
  case ENOENT:
  case ENOTDIR:
  case ENAMETOOLONG: return "; check the path";
  case EFBIG: return "; raise the limit on file size (ulimit -f)";
  case EIO:
  case ESTALE: return "; check the filesystem";
  case EAGAIN:
  case EBUSY:
  case ETXTBSY: return "; try again when no other process holds it";
  case ENOMEM: return "; give the job more memory, or raise its limit (ulimit -v)";
  case EMFILE:
  case ENFILE: return "; raise the limit on open files (ulimit -n)";
  default: return "";
  }
}

int failure_set_errno(failure *why, const char *format, ...) {
  int error = errno;
  char text[FAILURE_TEXT];
  FORMAT_INTO(text, format);
  bool shortage = error == ENOMEM || error == EMFILE || error == ENFILE;
  failure_set(why, shortage ? CAIRN_ERR_MEMORY : CAIRN_ERR_IO, "%s: %s%s", text, strerror(error),
              remedy_for(error));
  why->system_error = error;
  return why->code;
}

void failure_keep_first(failure *first, const failure *next) {
  if (!first->code && next->code) *first = *next;
}

void say(const char *format, ...) {
  char text[2 * FAILURE_TEXT];
  FORMAT_INTO(text, format);
  fprintf(stderr, "cairn: %s\n", text);
}
