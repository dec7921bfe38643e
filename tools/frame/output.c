#include "tools/frame/output.h"

#include "common/memory.h"
#include "common/system.h"
#include "store/group.h"
#include "tools/command.h"
#include "tools/frame/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Held while names change, so that a signal comes before all of them or after. */
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;
static output *unfinished;
static sigset_t ending_signals;

/* nohup must keep its meaning. This runs before the libraries start, since UCX, which some MPIs
 * load, replaces the ignoring of SIGHUP with a handler. */
static void choose_ending_signals(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  sigemptyset(&ending_signals);
  for (int n = 0; n < LENGTH(numbers); n++) {
    struct sigaction inherited;
    sigaction(numbers[n], NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&ending_signals, numbers[n]);
  }
}
__attribute__((section(".preinit_array"),
               used)) static void (*at_start)(void) = choose_ending_signals;

/* Retiring renames the stage first, so a writer that is still running can add nothing to it. */
static void remove_stages(const output *out) {
  for (int n = 0; n < out->count; n++)
    if (out->entries[n].stage) path_retire(out->entries[n].stage, &(failure){0});
}

static void *await_ending(void *unused) {
  int number;
  sigwait(&ending_signals, &number);
  pthread_mutex_lock(&naming);
  progress_end();
  if (unfinished) remove_stages(unfinished);
  signal(number, SIG_DFL); /* in place of a library's handler */
  pthread_sigmask(SIG_UNBLOCK, &ending_signals, NULL);
  raise(number); /* so that a shell's loop stops too */
  return unused;
}

/* Removing a directory is too much for a signal handler, so a thread waits for the signals. */
static int watch_ending_signals(failure *why) {
  static bool watching;
  if (watching) return CAIRN_OK;
  pthread_t thread;
  TRY(thread_start(&thread, await_ending, NULL, why));
  pthread_detach(thread);
  pthread_sigmask(SIG_BLOCK, &ending_signals, NULL);
  watching = true;
  return CAIRN_OK;
}

static bool share_directory(const char *a, const char *b) {
  char *first = path_parent(a), *second = path_parent(b);
  bool same = !strcmp(first, second);
  free(first);
  free(second);
  return same;
}

static int add_entry(output *out, const char *path, failure *why) {
  output_entry *entry = APPEND(out->entries, out->count);
  entry->path = path_trimmed(path);
  TRY(named_check(entry->path, true, why));
  if (path_exists(entry->path) && !out->force)
    return FAIL(why, CAIRN_ERR_CONFLICT, "%s exists; give --force to replace it", path);
  if (out->count == 1 || !share_directory(entry[-1].path, entry->path)) {
    token job = token_new();
    entry->stage = group_begin_file(entry->path, &job);
    if (mkdir(entry->stage, 0700)) return FAIL_ERRNO(why, "%s: cannot create", path);
  }
  char *stage = entry->stage ? text_copy(entry->stage) : path_parent(entry[-1].temporary);
  entry->temporary = path_join(stage, basename(entry->path));
  free(stage);
  return CAIRN_OK;
}

int output_add(output *out, const char *path, const char **temporary, failure *why) {
  if (!*path) return FAIL(why, CAIRN_ERR_USAGE, "the output's name is empty");
  TRY(watch_ending_signals(why));
  pthread_mutex_lock(&naming);
  unfinished = out;
  int code = add_entry(out, path, why);
  *temporary = out->entries[out->count - 1].temporary;
  pthread_mutex_unlock(&naming);
  return code;
}

/* Returns errno. EINVAL: this filesystem has no such thing as syncing a directory. */
static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *depth) {
  (void)status, (void)depth;
  if (kind == FTW_SL) return 0;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  int error = fsync(descriptor) && !(kind == FTW_DP && errno == EINVAL) ? errno : 0;
  close(descriptor);
  return error;
}

static int sync_temporaries(const output *out, failure *why) {
  for (int n = 0; n < out->count; n++) {
    int error = nftw(out->entries[n].temporary, sync_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (error > 0) errno = error;
    if (error) return FAIL_ERRNO(why, "%s: cannot sync", out->entries[n].path);
  }
  return CAIRN_OK;
}

static int publish(const output *out, bool *begun, failure *why) {
  group_file *files = NEW(group_file, out->count);
  for (int n = 0; n < out->count; n++)
    files[n] = (group_file){out->entries[n].temporary, out->entries[n].path, out->force, n};
  int code = out->count ? group_publish(files, out->count, begun, why) : CAIRN_OK;
  free(files);
  return code;
}

static void hide_temporary(const output_entry *entry, failure *why) {
  const char *found = entry->temporary ? strstr(why->message, entry->temporary) : NULL;
  if (found)
    failure_set(why, why->code, "%.*s%s%s", (int)(found - why->message), why->message, entry->path,
                found + strlen(entry->temporary));
}

int output_finish(output *out, int code, failure *why) {
  if (!code) code = sync_temporaries(out, why);
  pthread_mutex_lock(&naming);
  bool begun = false;
  if (!code) code = publish(out, &begun, why);
  /* Files that wait for the rest of their renames must stay. */
  if (!(is_system_fault(code) && begun && out->count > 1)) remove_stages(out);
  unfinished = NULL;
  pthread_mutex_unlock(&naming);
  for (int n = 0; n < out->count; n++) {
    if (code && !begun) hide_temporary(&out->entries[n], why);
    free(out->entries[n].path);
    free(out->entries[n].temporary);
    free(out->entries[n].stage);
  }
  free(out->entries);
  *out = (output){.force = out->force};
  return code;
}
