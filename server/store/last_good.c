#include "server/store/last_good.h"

#include "common/name_list.h"

#include <stdlib.h>

typedef enum { STATE_DROPPED, FIELD_DROPPED, UNREAD, NONFINITE, CAUSE_COUNT } hold_cause;

/* What the newer sets have shown of one state. */
typedef struct {
  names field_names;
  field_health *fields; /* of the oldest copy so far that is not yet followed by a good one */
  int field_count;
  run_member *held[CAUSE_COUNT];
  char *reasons[CAUSE_COUNT];
} state_trail;

/* Whether a copy is from before a trouble that the newer one has. It may have an earlier trouble of
 * its own, and the search then goes on. */
static bool precedes(int64_t *newer_since, int64_t own_since) {
  if (!*newer_since || *newer_since == own_since) return false;
  *newer_since = own_since;
  return true;
}

static void follow_fields(state_trail *trail, const listed_file *file, name_list *last_of) {
  for (const listed_field *copy = file->fields; copy < file->fields + file->field_count; copy++) {
    int f = names_find(&trail->field_names, copy->name);
    if (f < 0) {
      names_add(&trail->field_names, copy->name, trail->field_count);
      *APPEND(trail->fields, trail->field_count) = copy->health;
      name_list_add(&last_of[FIELD_DROPPED], copy->name);
      continue;
    }
    if (precedes(&trail->fields[f].unread_since, copy->health.unread_since))
      name_list_add(&last_of[UNREAD], copy->name);
    if (precedes(&trail->fields[f].nonfinite_since, copy->health.nonfinite_since))
      name_list_add(&last_of[NONFINITE], copy->name);
  }
}

static void hold(state_trail *trail, hold_cause cause, run_member *set, const char *state,
                 const name_list *fields) {
  static const char *const words[] = {[FIELD_DROPPED] = "later sets lack the",
                                      [UNREAD] = "the model went on without reading the",
                                      [NONFINITE] = "later sets have NaNs or infinities in the"};
  free(trail->reasons[cause]);
  trail->held[cause] = set;
  trail->reasons[cause] = cause == STATE_DROPPED
                              ? text_format("later sets lack the state \"%s\"", state)
                              : text_format("%s %s of the state \"%s\"", words[cause],
                                            name_list_format(fields, "field").text, state);
}

static void follow_state(state_trail *trail, bool first_seen, run_member *set, bool may_hold,
                         const listed_file *file) {
  name_list last_of[CAUSE_COUNT] = {0};
  follow_fields(trail, file, last_of);
  if (may_hold && first_seen) hold(trail, STATE_DROPPED, set, file->state, NULL);
  for (hold_cause cause = FIELD_DROPPED; may_hold && !first_seen && cause < CAUSE_COUNT; cause++)
    if (last_of[cause].count) hold(trail, cause, set, file->state, &last_of[cause]);
}

static void give_reasons_and_free(state_trail *trail) {
  for (int cause = 0; cause < CAUSE_COUNT; cause++) {
    run_member *set = trail->held[cause];
    if (!set) continue;
    char *earlier = set->reason;
    set->reason =
        text_format("%s%s%s", earlier ? earlier : "", earlier ? "; " : "", trail->reasons[cause]);
    free(earlier);
    free(trail->reasons[cause]);
  }
  names_free(&trail->field_names);
  free(trail->fields);
}

void last_good_find(run_member *sets, int count) {
  names states = {0};
  state_trail *trails = NULL;
  int trail_count = 0;
  for (run_member *set = sets; set < sets + count; set++)
    for (int n = 0; n < set->manifest->file_count; n++) {
      if (!manifest_starts_state(set->manifest, n)) continue;
      const listed_file *file = &set->manifest->files[n];
      int s = names_find(&states, file->state);
      if (s < 0) names_add(&states, file->state, trail_count);
      state_trail *trail = s < 0 ? APPEND(trails, trail_count) : &trails[s];
      follow_state(trail, s < 0, set, set->prunable && set > sets, file);
    }
  for (int s = 0; s < trail_count; s++) give_reasons_and_free(&trails[s]);
  free(trails);
  names_free(&states);
}
