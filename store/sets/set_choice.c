#include "store/sets/set_choice.h"

#include "common/name_list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A scan through one directory's sets, from the newest. */
typedef struct {
  const char *directory;
  set_list sets;
  name_list renamed;         /* those that it passed for their names */
  const set_entry **damaged; /* and for their damage */
  int damaged_count;
} set_scan;

static bool announces(const set_search *search) { return search->announce && !search->has_chosen; }

static void pass_over(set_search *search, const char *path, const failure *damage) {
  names_add(&search->damaged, path, 0);
  search->last_damage = *damage;
  if (search->announce) say("falling back past a damaged set: %s", damage->message);
}

void set_search_note_damage(set_search *search, const char *path, const failure *damage) {
  if (names_find(&search->suspected, path) >= 0) pass_over(search, path, damage);
  names_add(&search->suspected, path, 0);
}

static int check_set(set_search *search, const char *path, manifest *listing, failure *why) {
  manifest_free(listing);
  if (names_find(&search->damaged, path) >= 0) return (*why = search->last_damage).code;
  int code = set_check(path, listing, &search->waited, why);
  if (is_system_fault(code))
    failure_set(why, code, "%s. The set may be sound, so no older one is taken", why->message);
  return code;
}

/* ---- Among the sets that bear their own names ---- */

/* A set whose manifest is lost cannot say whose it is. The directory shows where a run began, but
 * only since sets have stated their names; before that, a step that goes back is the only sign. */
static bool run_starts_between(const set_list *sets, const set_entry *older,
                               const manifest *listing, const set_entry *newer) {
  for (int n = 0; n < sets->run_start_count; n++)
    if (older->sequence < sets->run_starts[n] && sets->run_starts[n] <= newer->sequence)
      return true;
  return !*listing->name && newer->clock.step < older->clock.step;
}

/* Falling back must not carry one experiment on from another's state, nor hand it that one's sets
 * to prune. */
static int check_run(const set_scan *scan, const set_entry *chosen, const manifest *listing,
                     failure *why) {
  for (int n = 0; n < scan->damaged_count; n++) {
    const set_entry *lost = scan->damaged[n];
    manifest newer;
    int code = manifest_load(&newer, lost->path, why);
    if (is_system_fault(code)) return code;
    bool other_run = code ? run_starts_between(&scan->sets, chosen, listing, lost)
                          : strcmp(newer.run.text, listing->run.text) != 0;
    manifest_free(&newer);
    if (other_run)
      return FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s is damaged, and the newest whole set, %s, is of another run; to resume from "
                  "that, move the later ones away",
                  lost->path, chosen->path);
  }
  return CAIRN_OK;
}

static int check_number_is_unique(const set_list *sets, const set_entry *chosen, failure *why) {
  if (!strcmp(basename(chosen->path), sets->latest)) return CAIRN_OK;
  for (const set_entry *other = chosen + 1;
       other < sets->entries + sets->count && other->sequence == chosen->sequence; other++)
    if (!set_is_renamed(other))
      return FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s and %s have the same number, so neither is the newer; move one of them away",
                  chosen->path, other->path);
  return CAIRN_OK;
}

/* Leaves the path NULL if no set bears its own name. */
static int take_newest_whole(set_search *search, set_scan *scan, chosen_set *out, failure *why) {
  const set_list *sets = &scan->sets;
  for (const set_entry *set = sets->entries; set < sets->entries + sets->count; set++) {
    bool renamed = set_is_renamed(set);
    int code = renamed ? CAIRN_OK : check_set(search, set->path, &out->manifest, why);
    if (renamed ||
        (*out->manifest.run.text && !set_bears_name(basename(set->path), &out->manifest))) {
      name_list_add(&scan->renamed, basename(set->path));
    } else if (code == CAIRN_ERR_DAMAGED) {
      *APPEND_POINTER(scan->damaged, scan->damaged_count) = set;
      if (names_find(&search->damaged, set->path) < 0) pass_over(search, set->path, why);
    } else {
      out->path = text_copy(set->path);
      TRY(code);
      TRY(check_number_is_unique(sets, set, why));
      return check_run(scan, set, &out->manifest, why);
    }
  }
  if (!scan->damaged_count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "no whole set is left to restore; repair one, or to %s, use a new directory. The "
              "oldest of %d: %s",
              *search->start_from ? "begin again at start_from" : "start afresh",
              scan->damaged_count, search->last_damage.message);
}

/* ---- Sets under other names ---- */

/* The manifest is left empty if it cannot be read. Free it. */
static bool may_be_set(const char *path, manifest *listing) {
  *listing = (manifest){0};
  failure why = {0};
  struct stat status;
  if (!stat(path, &status) && !S_ISDIR(status.st_mode)) return false;
  int code = manifest_load(listing, path, &why);
  /* Another program's manifest.json fails its checksum too, and lost+found is closed to users. */
  return code != CAIRN_ERR_DAMAGED && why.system_error != EACCES;
}

bool set_is_stray(const set_list *sets, int n) {
  struct stat status;
  manifest listing = {0};
  bool stray = !lstat(sets->others[n], &status) && S_ISDIR(status.st_mode) &&
               may_be_set(sets->others[n], &listing);
  manifest_free(&listing);
  return stray;
}

static const char *any_entry(const set_list *sets, int n) {
  return n < sets->count ? sets->entries[n].path : sets->others[n - sets->count];
}

/* As in 000007_step70.tar, but not 000007_step700. */
static bool extends_name(const char *name, const char *stem) {
  size_t length = strlen(stem);
  return !strncmp(name, stem, length) && name[length] && !strchr("0123456789", name[length]);
}

/* The set that `latest` has lost, if it is still in the directory, perhaps as an archive. */
static const char *find_renamed_latest(const set_list *sets) {
  for (int n = 0; n < sets->count + sets->other_count; n++) {
    const char *path = any_entry(sets, n);
    if (!strcmp(basename(path), LATEST_NAME) ||
        (n < sets->count && !set_is_renamed(&sets->entries[n])))
      continue;
    if (n >= sets->count && extends_name(basename(path), sets->latest)) return path;
    manifest listing;
    bool found = may_be_set(path, &listing) &&
                 (!*listing.run.text || set_bears_name(sets->latest, &listing));
    manifest_free(&listing);
    if (found) return path;
  }
  return NULL;
}

/* A job that is killed just after publishing leaves the link one set behind. One that the user has
 * pointed elsewhere is newer than the set. */
static bool link_predates(const char *directory, const char *set) {
  char *path = path_join(directory, LATEST_NAME);
  struct stat link, published;
  bool older = !lstat(path, &link) && !stat(set, &published) &&
               file_version_of(&link).modified < file_version_of(&published).modified;
  free(path);
  return older;
}

static int check_latest(const set_search *search, const set_scan *scan, const char *chosen,
                        failure *why) {
  const char *latest = scan->sets.latest;
  const char *newest = scan->damaged_count ? scan->damaged[0]->path : chosen;
  if (!*latest || !strcmp(latest, basename(newest)) || !strcmp(latest, basename(chosen)))
    return CAIRN_OK;
  char *target = *latest == '/' ? text_copy(latest) : path_join(scan->directory, latest);
  bool dangles = access(target, F_OK) != 0;
  free(target);
  if (!dangles && link_predates(scan->directory, chosen)) return CAIRN_OK;
  bool was_newer = set_name_number(latest) >= set_name_number(basename(chosen));
  const char *renamed = dangles && was_newer ? find_renamed_latest(&scan->sets) : NULL;
  if (renamed)
    return FAIL(why, CAIRN_ERR_CONFLICT,
                "%s/" LATEST_NAME " leads to %s, which now seems to be %s. To resume from that, "
                "put it back under that name; to go back to %s, remove the link",
                scan->directory, latest, renamed, chosen);
  if (announces(search))
    say("warning: %s/" LATEST_NAME " leads to %s, which %s; taking the newest whole set, %s",
        scan->directory, latest, dangles ? "is gone" : "is not the newest set", chosen);
  return CAIRN_OK;
}

/* Starting over by mistake would waste the run, so any sign of a set is an error, unless start_from
 * has picked one of the directory's own entries. */
static int check_no_sign_of_sets(const set_scan *scan, const char *start_from, failure *why) {
  const set_list *sets = &scan->sets;
  const char *set = NULL, *sign = NULL;
  for (int n = 0; n < sets->count + sets->other_count; n++) {
    const char *path = any_entry(sets, n), *name = basename(path);
    if (paths_same_file(path, start_from) && path_is_set(path)) return CAIRN_OK;
    manifest listing = {0};
    if (!set && may_be_set(path, &listing)) set = path;
    if (!strcmp(name, LATEST_NAME) || (!sign && set_name_number(name) >= 0)) sign = path;
    manifest_free(&listing);
  }
  if (set)
    return FAIL(why, CAIRN_ERR_CONFLICT,
                "%s has no set under the name that Cairn gave it, but %s may be a set. To resume "
                "from that, give it as start_from; to start afresh, use a new directory",
                scan->directory, set);
  if (sign)
    return FAIL(why, CAIRN_ERR_DAMAGED,
                "%s is there, but no set is; put a set back or give one as start_from with a new "
                "directory, or to start afresh, move that away",
                sign);
  return CAIRN_OK;
}

/* ---- The choice ---- */

static int choose_in(set_search *search, const char *directory, const char *start_from,
                     chosen_set *out, failure *why) {
  set_scan scan = {.directory = directory};
  int code = sets_list(&scan.sets, directory, why);
  out->highest = scan.sets.highest;
  if (!code) code = take_newest_whole(search, &scan, out, why);
  if (!code)
    code = out->path ? check_latest(search, &scan, out->path, why)
                     : check_no_sign_of_sets(&scan, start_from, why);
  if (!code && out->path && scan.renamed.count && announces(search))
    say("warning: passing over the renamed %s in %s; to resume from one, give it as start_from",
        name_list_format(&scan.renamed, "set").text, directory);
  free(scan.damaged);
  sets_free(&scan.sets);
  return code;
}

static int choose_start(set_search *search, chosen_set *out, failure *why) {
  const char *start = search->start_from;
  out->inherited = true;
  int code;
  if (path_is_set(start)) {
    out->path = text_copy(start);
    code = check_set(search, start, &out->manifest, why);
  } else {
    code = choose_in(search, start, "", out, why);
  }
  if (code) return FAIL(why, code, "start_from: %s", why->message);
  if (out->path) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "start_from: there is no set at %s; give a set's directory, or a directory of sets",
              start);
}

static int check_not_a_set(const char *directory, failure *why) {
  manifest listing;
  int code = manifest_load(&listing, directory, why);
  manifest_free(&listing);
  if (is_system_fault(code)) return code;
  if (code == CAIRN_ERR_DAMAGED && !path_is_set(directory)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_SETTING,
              "directory %s is itself a set; give it as start_from, and a new directory",
              directory);
}

static int choose(set_search *search, chosen_set *out, failure *why) {
  TRY(choose_in(search, search->directory, search->start_from, out, why));
  if (out->path) {
    if (*search->start_from && announces(search))
      say("start_from (%s) has no effect, since %s has sets of its own; to rewind, use a new "
          "directory",
          search->start_from, search->directory);
    return CAIRN_OK;
  }
  TRY(check_not_a_set(search->directory, why));
  if (*search->start_from) return choose_start(search, out, why);
  if (!search->has_chosen) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_CONFLICT,
              "the sets in %s vanished while one was being read; put them back", search->directory);
}

int set_choose(set_search *search, chosen_set *out, failure *why) {
  *out = (chosen_set){0};
  int code = choose(search, out, why);
  search->has_chosen = true;
  return code;
}

void set_search_free(set_search *search) {
  names_free(&search->suspected);
  names_free(&search->damaged);
}

void chosen_set_free(chosen_set *chosen) {
  free(chosen->path);
  manifest_free(&chosen->manifest);
  *chosen = (chosen_set){0};
}
