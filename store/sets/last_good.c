#include "store/sets/last_good.h"

#include "common/name_list.h"

#include <stdlib.h>

typedef enum { FIELD_DROPPED, UNREAD, NONFINITE, CAUSE_COUNT } hold_cause;

typedef struct {
  const char *name;
  field_health health; /* of the oldest copy so far that is not yet followed by a good one */
  run_member *held[CAUSE_COUNT];
} field_search;

/* What the newer sets have shown of one state. */
typedef struct {
  const char *name;
  run_member *last; /* if it is held back because later sets lack the state */
  names field_names;
  field_search *fields;
  int field_count;
} state_search;

/* Whether a copy is from before a trouble that the newer one has. It may have an earlier trouble of
 * its own, and the search then goes on. */
static bool precedes(int64_t *newer_since, int64_t own_since) {
  if (!*newer_since || *newer_since == own_since) return false;
  *newer_since = own_since;
  return true;
}

/* Gives a bit for each cause for which this is the field's last good copy. */
static unsigned follow_field(state_search *search, const listed_field *copy, field_search **found) {
  int f = names_find(&search->field_names, copy->name);
  if (f < 0 || !search->fields) {
    names_add(&search->field_names, copy->name, search->field_count);
    *found = APPEND(search->fields, search->field_count);
    **found = (field_search){.name = copy->name, .health = copy->health};
    return 1 << FIELD_DROPPED;
  }
  field_health *newer = &(*found = &search->fields[f])->health;
  bool unread = precedes(&newer->unread_since, copy->health.unread_since);
  bool spoiled = precedes(&newer->nonfinite_since, copy->health.nonfinite_since);
  /* A field that has started anew has not recovered from what was wrong with it before. */
  if (unread) newer->nonfinite_since = copy->health.nonfinite_since;
  return unread << UNREAD | spoiled << NONFINITE;
}

/* A set that is held back for a cause also serves the fields that newer sets were held back for, if
 * it has good copies of them. */
static void take_over(state_search *search, run_member *set, const listed_file *file,
                      unsigned causes) {
  for (const listed_field *copy = file->fields; copy < file->fields + file->field_count; copy++) {
    field_search *field = &search->fields[names_find(&search->field_names, copy->name)];
    for (hold_cause cause = 0; cause < CAUSE_COUNT; cause++)
      if (causes >> cause & 1 && field->held[cause] &&
          !(cause == NONFINITE && copy->health.nonfinite_since))
        field->held[cause] = set;
  }
}

/* `set` is NULL if it may not be held back. */
static void follow_state(state_search *search, run_member *set, const listed_file *file) {
  if (!search->name) {
    *search = (state_search){.name = file->state, .last = set};
    set = NULL;
  }
  unsigned all_causes = 0;
  for (const listed_field *copy = file->fields; copy < file->fields + file->field_count; copy++) {
    field_search *field;
    unsigned causes = follow_field(search, copy, &field);
    for (hold_cause cause = 0; set && cause < CAUSE_COUNT; cause++)
      if (causes >> cause & 1) field->held[cause] = set;
    all_causes |= causes;
  }
  if (set && all_causes) take_over(search, set, file, all_causes);
}

/* It frees the reason. */
static void add_reason(run_member *set, char *reason) {
  char *earlier = set->reason;
  set->reason = text_format("%s%s%s", earlier ? earlier : "", earlier ? "; " : "", reason);
  free(earlier);
  free(reason);
}

static void give_reason(state_search *search, hold_cause cause, run_member *set) {
  static const char *const words[] = {[FIELD_DROPPED] = "later sets lack the",
                                      [UNREAD] = "the model went on without reading the",
                                      [NONFINITE] = "later sets have NaNs or infinities in the"};
  name_list fields = {0};
  for (field_search *field = search->fields; field < search->fields + search->field_count; field++)
    if (field->held[cause] == set) {
      name_list_add(&fields, field->name);
      field->held[cause] = NULL;
    }
  add_reason(set, text_format("%s %s of the state \"%s\"", words[cause],
                              name_list_format(&fields, "field").text, search->name));
}

static void give_reasons_and_free(state_search *search) {
  if (search->last)
    add_reason(search->last, text_format("later sets lack the state \"%s\"", search->name));
  for (hold_cause cause = 0; cause < CAUSE_COUNT; cause++)
    for (int f = 0; f < search->field_count; f++)
      if (search->fields[f].held[cause]) give_reason(search, cause, search->fields[f].held[cause]);
  names_free(&search->field_names);
  free(search->fields);
}

void last_good_find(run_member *sets, int count) {
  names states = {0};
  state_search *searches = NULL;
  int search_count = 0;
  for (run_member *set = sets; set < sets + count; set++)
    for (int n = 0; n < set->manifest->file_count; n++) {
      if (!manifest_starts_state(set->manifest, n)) continue;
      const listed_file *file = &set->manifest->files[n];
      int s = searches ? names_find(&states, file->state) : -1;
      if (s < 0) names_add(&states, file->state, search_count);
      state_search *search = s < 0 ? APPEND(searches, search_count) : &searches[s];
      follow_state(search, set->prunable && set > sets ? set : NULL, file);
    }
  for (int s = 0; s < search_count; s++) give_reasons_and_free(&searches[s]);
  free(searches);
  names_free(&states);
}
