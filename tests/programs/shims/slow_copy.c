/* Makes each sendfile take SLOW_COPY_MS, so that a test can catch a small copy under way. */
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t sendfile(int out_fd, int in_fd, off_t *offset, size_t count) {
  const char *delay = getenv("SLOW_COPY_MS");
  if (delay) usleep(1000 * strtol(delay, NULL, 10));
  return syscall(SYS_sendfile, out_fd, in_fd, offset, count);
}
