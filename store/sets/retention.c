#include "store/sets/retention.h"

#include "common/calendar.h"
#include "store/sets/last_good.h"
#include "store/sets/set_removal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tracked_set {
  char *path;
  manifest manifest; /* empty until it is needed */
  bool stays;        /* whatever `keep` says: it is permanent, or the user's */
  bool announced;

  /* In one round of pruning. */
  bool forgotten, surplus;
};

static void track(retention *self, const char *path, bool stays) {
  *APPEND(self->sets, self->count) = (tracked_set){.path = text_copy(path), .stays = stays};
}

void retention_note_policy(const retention_policy *policy, manifest *listing) {
  static const char *const units[] = {
      [IN_STEPS] = "steps", [IN_SECONDS] = "seconds", [IN_MONTHS] = "months"};
  const interval *every = &policy->keep_every;
  if (every->count)
    snprintf(listing->keep_every, sizeof listing->keep_every, "%" PRId64 " %s", every->count,
             units[every->unit]);
}

/* Users set keep and keep_every once the disk fills, and expect the marks of the past to stay. */
static bool is_on_new_mark(const retention_policy *policy, const cairn_clock *before,
                           const manifest *set) {
  manifest present = {0};
  retention_note_policy(policy, &present);
  return *present.keep_every && strcmp(present.keep_every, set->keep_every) != 0 &&
         interval_due(policy->calendar, &policy->keep_every, before, &set->clock);
}

/* A head is not checked, but all that it can do here is spare a set. Without one, keep_every
 * cannot judge a set, which then waits for the next job. */
static int track_directory(retention *self, const token *run, failure *why) {
  set_list found;
  int code = sets_list(&found, self->directory, why);
  const cairn_clock *before = NULL;
  for (int n = found.count - 1; !code && n >= 0; n--) {
    const set_entry *set = &found.entries[n];
    manifest head;
    if (!manifest_load_head(&head, set->path)) {
      track(self, set->path, self->policy.keep_every.count > 0);
    } else if (!strcmp(head.run.text, run->text) && set_bears_name(basename(set->path), &head)) {
      track(self, set->path, head.permanent || is_on_new_mark(&self->policy, before, &head));
      before = &set->clock;
    }
  }
  sets_free(&found);
  self->listed = !code;
  return code;
}

static int renew_manifest(tracked_set *set, failure *why) {
  char *path = path_join(set->path, MANIFEST_NAME);
  bool current =
      *set->manifest.run.text && !disk_check_unchanged(path, &set->manifest.version, why);
  free(path);
  if (current) return CAIRN_OK;
  manifest_free(&set->manifest);
  return manifest_load(&set->manifest, set->path, why);
}

/* Whether it is this run's, and whole. If the system cannot tell now, the next round asks again. */
static bool is_whole(tracked_set *set, const token *run) {
  failure why;
  int code = renew_manifest(set, &why);
  bool own = !code && !strcmp(set->manifest.run.text, run->text) &&
             set_bears_name(basename(set->path), &set->manifest);
  if (own) code = set_check_unchanged(set->path, &set->manifest, &why);
  if (is_system_fault(code)) say("warning: cannot tell whether to prune a set: %s", why.message);
  set->forgotten = !is_system_fault(code) && (code || !own);
  set->stays |= set->manifest.permanent;
  return own && !code;
}

static void announce(const retention *self, tracked_set *set, const char *reason) {
  if (self->log && !set->announced) say("keeping %s: %s", set->path, reason);
  set->announced = true;
}

static bool is_removable(const retention *self, tracked_set *set) {
  failure why;
  int code = set->stays ? CAIRN_OK : set_check_removable(set->path, &set->manifest, &why);
  if (is_system_fault(code)) say("warning: cannot tell whether to prune a set: %s", why.message);
  if (code == CAIRN_ERR_CONFLICT) {
    announce(self, set, why.message);
    set->stays = true;
  }
  return !code && !set->stays;
}

/* How far `keep` reaches. Saving one moment twice, as many models do at their end, does not push
 * out an earlier one. */
typedef struct {
  int64_t sets, moments;
  cairn_clock moment;
} keep_count;

static bool is_within_keep(keep_count *so_far, const cairn_clock *clock, int64_t keep) {
  bool repeated = so_far->sets && clocks_equal(clock, &so_far->moment);
  so_far->moment = *clock;
  so_far->moments += !repeated;
  return ++so_far->sets <= keep || (!repeated && so_far->moments <= keep);
}

/* Gives the whole sets, newest first, and marks those beyond `keep`. One that stays anyway matters
 * there only as a newer copy of what the set before it holds. */
static int find_surplus(retention *self, const token *run, tracked_set **whole) {
  keep_count so_far = {0};
  int count = 0;
  for (int n = self->count - 1; n >= 0; n--) {
    tracked_set *set = &self->sets[n];
    set->surplus = false;
    set->forgotten = set->stays && so_far.moments >= self->policy.keep && (!n || set[-1].stays);
    if (set->forgotten || !is_whole(set, run)) continue;
    whole[count++] = set;
    set->surplus = !is_within_keep(&so_far, &set->manifest.clock, self->policy.keep) &&
                   is_removable(self, set);
  }
  return count;
}

static void remove_surplus(const retention *self, tracked_set **whole, int count) {
  run_member *members = NEW(run_member, count);
  for (int n = 0; n < count; n++)
    members[n] = (run_member){&whole[n]->manifest, whole[n]->surplus, NULL};
  last_good_find(members, count);
  for (int n = 0; n < count; n++) {
    failure why;
    if (members[n].reason)
      announce(self, whole[n], members[n].reason);
    else if (whole[n]->surplus && set_remove(whole[n]->path, &whole[n]->manifest, &why))
      say("warning: %s", why.message);
    else
      whole[n]->forgotten = whole[n]->surplus;
    free(members[n].reason);
  }
  free(members);
}

static void forget(tracked_set *set) {
  manifest_free(&set->manifest);
  free(set->path);
}

static void drop_forgotten(retention *self) {
  int kept = 0;
  for (int n = 0; n < self->count; n++)
    if (self->sets[n].forgotten)
      forget(&self->sets[n]);
    else
      self->sets[kept++] = self->sets[n];
  self->count = kept;
}

void retention_prune(retention *self, const token *run, const char *newest) {
  if (!self->policy.keep) return;
  failure why;
  if (self->listed)
    track(self, newest, false);
  else if (track_directory(self, run, &why))
    say("warning: %s", why.message);
  tracked_set **whole = NEW(tracked_set *, self->count);
  int count = find_surplus(self, run, whole);
  /* Only the newest set shows which states and fields the model has now. */
  if (count && !strcmp(whole[0]->path, newest)) remove_surplus(self, whole, count);
  drop_forgotten(self);
  free(whole);
}

void retention_free(retention *self) {
  for (int n = 0; n < self->count; n++) forget(&self->sets[n]);
  free(self->sets);
  self->sets = NULL;
  self->count = 0;
  self->listed = false;
}
