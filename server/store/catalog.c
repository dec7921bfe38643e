#include "server/store/catalog.h"

#include "server/store/named.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Tidying comes after the checkpoint is safe, so its failure is worth a line but not the run. */
static void warn_if(int code, const failure *why) {
  if (code) say("warning: %s", why->message);
}

static int find_highest(catalog *sets, failure *why) {
  set_list found;
  TRY(sets_list(&found, sets->directory, why));
  sets->highest = found.count ? found.entries[0].sequence : 0;
  sets_free(&found);
  return CAIRN_OK;
}

int catalog_open(catalog *sets, const char *directory, int64_t keep, failure *why) {
  *sets = (catalog){.directory = directory, .keep = keep, .run = token_new()};
  return find_highest(sets, why);
}

int catalog_check_writable(const catalog *sets, failure *why) {
  char *nearest = text_copy(sets->directory);
  while (!path_exists(nearest)) {
    char *parent = path_parent(nearest);
    free(nearest);
    nearest = parent;
  }
  int code = directory_probe(nearest, why);
  free(nearest);
  if (!code) return CAIRN_OK;
  return FAIL(why, code, "directory %s: %s (to only read a set, give it as start_from)",
              sets->directory, why->message);
}

/* A link that cannot be moved on is removed: job scripts would trust a stale one. */
static int point_latest_at(const catalog *sets, const char *set, failure *why) {
  char *link = path_join(sets->directory, LATEST_NAME);
  char *fresh = path_hidden_in(sets->directory, "link");
  int code = CAIRN_OK;
  if (symlink(basename(set), fresh) || rename(fresh, link)) {
    code = FAIL_ERRNO(why, "%s: cannot link to the newest set", link);
    unlink(fresh);
    unlink(link);
  }
  free(fresh);
  free(link);
  return code;
}

void catalog_resume(catalog *sets, const chosen_set *restored) {
  if (restored->is_own_run) sets->run = restored->manifest.run;
  sets->highest = MAX(sets->highest, restored->highest);
  /* The last job may have died between publishing and linking. */
  failure why;
  warn_if(point_latest_at(sets, restored->path, &why), &why);
}

/* Refuses to go on beside a set that this job neither found at its start nor wrote. */
static int check_alone(const catalog *sets, const char *just_written, failure *why) {
  set_list found;
  TRY(sets_list(&found, sets->directory, why));
  int code = CAIRN_OK;
  for (int n = 0; !code && n < found.count; n++) {
    const set_entry *set = &found.entries[n];
    if (*just_written ? set->sequence >= sets->highest && strcmp(set->path, just_written) != 0
                      : set->sequence > sets->highest)
      code = FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s has appeared, so another job is writing to this directory; give each job "
                  "its own",
                  set->path);
  }
  sets_free(&found);
  return code;
}

/* Drafts of named files are not ours to judge. */
static void remove_if_leftover(const char *name, void *context) {
  const catalog *sets = context;
  if (strncmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) != 0 ||
      strncmp(name, NAMED_DRAFT_PREFIX, strlen(NAMED_DRAFT_PREFIX)) == 0)
    return;
  char *path = path_join(sets->directory, name);
  failure why;
  warn_if(path_retire(path, &why), &why);
  free(path);
}

int catalog_begin(catalog *sets, char **draft, failure *why) {
  TRY(directory_make(sets->directory, why));
  TRY(check_alone(sets, "", why));
  /* Sweeping before making our own draft means that two jobs cannot each remove the other's. */
  if (!sets->swept) TRY(directory_list(sets->directory, remove_if_leftover, sets, why));
  sets->swept = true;
  *draft = path_hidden_in(sets->directory, "set");
  if (!mkdir(*draft, 0777)) return CAIRN_OK;
  int code = FAIL_ERRNO(why, "%s: cannot create a set", sets->directory);
  free(*draft);
  *draft = NULL;
  return code;
}

static bool is_own(const catalog *sets, const char *path, manifest *listing) {
  failure ignored;
  struct stat status;
  return !manifest_load(listing, path, &ignored) && !strcmp(listing->run.text, sets->run.text) &&
         !lstat(path, &status) && S_ISDIR(status.st_mode);
}

static bool is_whole(const char *path, const manifest *listing) {
  failure ignored;
  for (int n = 0; n < listing->file_count; n++)
    if (set_check_file(path, &listing->files[n], &ignored)) return false;
  return true;
}

/* Only whole sets count towards `keep`. What is not whole, or not this run's, is left alone. Saving
 * one moment twice, as many models do at their end, does not push out an earlier one. */
static int prune(const catalog *sets, failure *why) {
  set_list found;
  TRY(sets_list(&found, sets->directory, why));
  int64_t newer = 0, moments = 0;
  const char *moment = "";
  int code = CAIRN_OK;
  for (const set_entry *set = found.entries; set < found.entries + found.count; set++) {
    manifest listing;
    if (is_own(sets, set->path, &listing) && !(listing.permanent && moments >= sets->keep) &&
        is_whole(set->path, &listing)) {
      bool repeated = !strcmp(set->clock, moment);
      moment = set->clock;
      moments += !repeated;
      if (++newer > sets->keep && (repeated || moments > sets->keep) && !listing.permanent &&
          path_retire(set->path, why))
        code = why->code;
    }
    manifest_free(&listing);
  }
  sets_free(&found);
  return code;
}

static int store_manifest(const char *draft, const manifest *listing, const char *set,
                          failure *why) {
  char *path = path_join(draft, MANIFEST_NAME);
  int code = manifest_store(listing, path, why);
  free(path);
  return code ? FAIL(why, code, "%s/" MANIFEST_NAME ": %s", set, why->message) : CAIRN_OK;
}

/* Each step is durable before the next, so a crash leaves the set whole or absent, and an older one
 * goes only once this one is safe. */
int catalog_publish(catalog *sets, const char *draft, const manifest *listing, char **path,
                    failure *why) {
  char *name = set_name(sets->highest + 1, &listing->clock);
  *path = path_join(sets->directory, name);
  free(name);
  TRY(store_manifest(draft, listing, *path, why));
  TRY(directory_sync(draft, why));
  TRY(check_alone(sets, "", why));
  if (rename(draft, *path)) {
    int code = FAIL_ERRNO(why, "%s: cannot rename the set into place", *path);
    return check_alone(sets, "", why) ? why->code : code;
  }
  sets->highest++;
  TRY(directory_sync(sets->directory, why));
  TRY(check_alone(sets, *path, why));
  warn_if(point_latest_at(sets, *path, why), why);
  return CAIRN_OK;
}

void catalog_explain(const catalog *sets, const char *draft, failure *why) {
  if (path_exists(draft) || !path_exists(sets->directory)) return;
  failure_set(why, CAIRN_ERR_CONFLICT,
              "an unfinished set has vanished from %s, so another job is writing there; give each "
              "job its own directory",
              sets->directory);
}

void catalog_prune(const catalog *sets) {
  failure why;
  if (sets->keep) warn_if(prune(sets, &why), &why);
}
