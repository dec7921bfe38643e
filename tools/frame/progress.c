#include "tools/frame/progress.h"

#include "common/memory.h"
#include "common/system.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double FIRST_DRAW_SECONDS = 0.25, REDRAW_SECONDS = 0.1;
enum { BAR_CELLS = 20 };

static struct {
  pthread_mutex_t lock;
  bool active, drawn;
  char label[32];
  int64_t done, total;
  double began, next_draw;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER};

void progress_begin(const char *label, int64_t total_bytes) {
  pthread_mutex_lock(&bar.lock);
  bar.active = isatty(STDERR_FILENO);
  snprintf(bar.label, sizeof bar.label, "%s", basename(label));
  bar.done = 0;
  bar.total = MAX(total_bytes, 1);
  bar.began = seconds_now();
  bar.next_draw = bar.began + FIRST_DRAW_SECONDS;
  pthread_mutex_unlock(&bar.lock);
}

/* A line that wrapped could not be drawn over. */
static void draw(double now) {
  double share = MIN(1.0, (double)bar.done / (double)bar.total);
  char line[128];
  snprintf(line, sizeof line, "%3d%% [%-*.*s] %.0f MB/s  %s", (int)(100 * share), BAR_CELLS,
           (int)(BAR_CELLS * share), "####################",
           (double)bar.done / 1e6 / (now - bar.began), bar.label);
  struct winsize window = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
  bar.drawn = true;
  bar.next_draw = now + REDRAW_SECONDS;
}

void progress_add(int64_t bytes) {
  pthread_mutex_lock(&bar.lock);
  bar.done += bytes;
  double now = bar.active ? seconds_now() : 0;
  if (bar.active && now >= bar.next_draw) draw(now);
  pthread_mutex_unlock(&bar.lock);
}

static void erase(bool for_good) {
  pthread_mutex_lock(&bar.lock);
  if (bar.drawn) fputs("\r\033[K", stderr);
  bar.drawn = false;
  bar.active &= !for_good;
  pthread_mutex_unlock(&bar.lock);
}

void progress_erase(void) { erase(false); }
void progress_end(void) { erase(true); }
