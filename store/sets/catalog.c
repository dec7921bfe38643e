#include "store/sets/catalog.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Tidying comes after the checkpoint is safe, so its failure is worth a line but not the run. */
static void warn_if(int code, const failure *why) {
  if (code) say("warning: %s", why->message);
}

int catalog_open(catalog *sets, const char *directory, retention_policy policy, bool log,
                 failure *why) {
  *sets = (catalog){.directory = directory,
                    .retention = {.directory = directory, .policy = policy, .log = log},
                    .run = token_new()};
  set_list found;
  int code = sets_list(&found, directory, why);
  sets->highest = found.highest;
  sets->marks_start = found.highest > 0;
  sets_free(&found);
  return code;
}

void catalog_close(catalog *sets) {
  retention_free(&sets->retention);
  free(sets->latest);
}

int catalog_check_writable(const char *directory, failure *why) {
  char *nearest = text_copy(directory);
  while (!path_exists(nearest)) {
    char *parent = path_parent(nearest);
    free(nearest);
    nearest = parent;
  }
  int code = directory_probe(nearest, why);
  free(nearest);
  if (!code) return CAIRN_OK;
  return FAIL(why, code, "directory %s: %s (to only read a set, give it as start_from)", directory,
              why->message);
}

/* ---- The link `latest` ---- */

/* A link that cannot be moved on is removed: job scripts would trust a stale one. */
static int replace_link(const char *directory, const char *link, const char *name, failure *why) {
  struct stat status = {.st_mode = S_IFLNK};
  if (path_exists(link) && lstat(link, &status))
    return FAIL_ERRNO(why, "%s: cannot link to the newest set", link);
  if (!S_ISLNK(status.st_mode))
    return FAIL(why, CAIRN_ERR_CONFLICT,
                "%s is not a link, so it does not follow the newest set; move it away", link);
  char *fresh = path_hidden_in(directory, "link");
  int code = CAIRN_OK;
  if (symlink(name, fresh) || rename(fresh, link)) {
    code = FAIL_ERRNO(why, "%s: cannot link to the newest set", link);
    unlink(fresh);
    unlink(link);
  }
  free(fresh);
  return code;
}

static void point_latest_at(catalog *sets, const char *set) {
  char *link = path_join(sets->directory, LATEST_NAME);
  failure why;
  int code = replace_link(sets->directory, link, basename(set), &why);
  warn_if(code, &why);
  free(sets->latest);
  sets->latest = text_copy(code ? "" : basename(set));
  free(link);
}

void catalog_resume(catalog *sets, const chosen_set *restored) {
  retention_free(&sets->retention);
  sets->run = restored->manifest.run;
  sets->marks_start = false;
  sets->highest = MAX(sets->highest, restored->highest);
  /* The last job may have died between publishing and linking. */
  point_latest_at(sets, restored->path);
}

/* ---- Other jobs ---- */

static void note_directory(catalog *sets) {
  struct stat status = {0};
  stat(sets->directory, &status);
  sets->modified = file_version_of(&status).modified;
  sets->links = (int64_t)status.st_nlink;
}

/* Any one sign could miss a new set: times are coarse, btrfs counts no links, and the other job may
 * not yet have moved `latest`. After this job's own rename, the time says nothing. */
static bool is_as_left(catalog *sets, bool just_renamed) {
  int64_t modified = sets->modified, links = sets->links;
  note_directory(sets);
  char *latest;
  bool same = !latest_read(sets->directory, &latest, &(failure){0}) && sets->latest &&
              !strcmp(latest, sets->latest) && sets->links && sets->links == links &&
              (just_renamed || sets->modified == modified);
  free(latest);
  return same;
}

/* Refuses to go on beside a set that this job neither found at its start nor wrote. */
static int check_alone(catalog *sets, const char *just_written, failure *why) {
  if (is_as_left(sets, just_written != NULL)) return CAIRN_OK;
  set_list found;
  int code = sets_list(&found, sets->directory, why);
  int64_t lowest_new = sets->highest + !just_written;
  for (const set_entry *set = found.entries;
       !code && set < found.entries + found.count && set->sequence >= lowest_new; set++)
    if ((!just_written || strcmp(set->path, just_written) != 0) && !set_is_renamed(set))
      code = FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s has appeared, so another job is writing to this directory; give each job "
                  "its own",
                  set->path);
  free(sets->latest);
  sets->latest = code ? NULL : text_copy(found.latest);
  if (!code) sets->highest = MAX(sets->highest, found.highest);
  sets_free(&found);
  return code;
}

/* ---- Adding a set ---- */

static char *run_start_path(const catalog *sets) {
  return text_format("%s/" RUN_START_PREFIX "%06" PRId64, sets->directory, sets->highest + 1);
}

/* A mark beyond the last set is that of a run that never published one. */
static void remove_if_leftover(const char *name, void *context) {
  const catalog *sets = context;
  char *path = path_join(sets->directory, name), *end = "";
  failure why;
  struct stat status;
  if (name_is_leftover(name)) warn_if(path_retire(path, &why), &why);
  if (!strncmp(name, RUN_START_PREFIX, strlen(RUN_START_PREFIX)) &&
      strtoll(name + strlen(RUN_START_PREFIX), &end, 10) > sets->highest && !*end &&
      !lstat(path, &status) && !status.st_size)
    unlink(path);
  free(path);
}

int catalog_begin(catalog *sets, char **temporary, failure *why) {
  TRY(directory_make(sets->directory, why));
  TRY(check_alone(sets, NULL, why));
  /* Sweeping before making our own temporary directory means that two jobs cannot each remove the
   * other's. */
  if (!sets->swept) TRY(directory_list(sets->directory, remove_if_leftover, sets, why));
  sets->swept = true;
  *temporary = path_hidden_in(sets->directory, "set");
  if (!mkdir(*temporary, 0777)) {
    note_directory(sets);
    return CAIRN_OK;
  }
  int code = FAIL_ERRNO(why, "%s: cannot create a set", sets->directory);
  free(*temporary);
  *temporary = NULL;
  return code;
}

char *catalog_next_path(const catalog *sets, const cairn_clock *clock) {
  char *name = set_name(sets->highest + 1, clock), *path = path_join(sets->directory, name);
  free(name);
  return path;
}

/* Should the run's manifests be lost, this still keeps a restore from falling back past its start.
 */
static int mark_run_start(catalog *sets, failure *why) {
  if (!sets->marks_start) return CAIRN_OK;
  char *path = run_start_path(sets);
  int code = path_exists(path) ? CAIRN_OK : in_file(path, file_store(path, "", 0, why), why);
  free(path);
  return code ? code : directory_sync(sets->directory, why);
}

static int store_manifest(const char *temporary, const manifest *listing, const char *set,
                          failure *why) {
  char *path = path_join(temporary, MANIFEST_NAME);
  int code = manifest_store(listing, path, why);
  free(path);
  return code ? FAIL(why, code, "%s/" MANIFEST_NAME ": %s", set, why->message) : CAIRN_OK;
}

/* Each step is durable before the next, so a crash leaves the set whole or absent, and an older one
 * goes only once this one is safe. */
int catalog_publish(catalog *sets, const char *temporary, manifest *listing, char **path,
                    failure *why) {
  TRY(check_alone(sets, NULL, why));
  *path = catalog_next_path(sets, &listing->clock);
  listing->run = sets->run;
  retention_note_policy(&sets->retention.policy, listing);
  snprintf(listing->name, sizeof listing->name, "%s", basename(*path));
  TRY(store_manifest(temporary, listing, *path, why));
  TRY(directory_sync(temporary, why));
  TRY(mark_run_start(sets, why));
  if (rename(temporary, *path)) {
    int code = FAIL_ERRNO(why, "%s: cannot rename the set into place", *path);
    return check_alone(sets, NULL, why) ? why->code : code;
  }
  if (sets->marks_start)
    say("warning: %s starts a new run, which restores will now take. To carry on the run that was "
        "there, move this one's sets away, and call cairn_restore first",
        *path);
  sets->highest++;
  sets->marks_start = false;
  int code = directory_sync(sets->directory, why);
  if (!code) code = check_alone(sets, *path, why);
  if (code) {
    retention_free(&sets->retention); /* so that it finds this set when it lists again */
    return code;
  }
  point_latest_at(sets, *path);
  return CAIRN_OK;
}

void catalog_explain(const catalog *sets, const char *temporary, failure *why) {
  if (path_exists(temporary) || !path_exists(sets->directory)) return;
  failure_set(why, CAIRN_ERR_CONFLICT,
              "an unfinished set has vanished from %s, so another job is writing there; give each "
              "job its own directory",
              sets->directory);
}

void catalog_prune(catalog *sets, const char *newest) {
  retention_prune(&sets->retention, &sets->run, newest);
  note_directory(sets);
}
