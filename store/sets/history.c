#include "store/sets/history.h"

#include "common/name_list.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  char *name;
  field_health health;
  int64_t nonfinite, elements; /* of the publication under way */
  bool known;                  /* it has been read, or has been in a set of this job */
  bool awaits_read;            /* the restored set holds it */
  bool lack_reported;
} field_history;

struct state_history {
  char *name;
  bool in_model;
  names index;
  field_history *fields;
  int count;
};

static state_history *state_named(history *past, const char *name) {
  int s = names_find(&past->index, name);
  if (s >= 0) return &past->states[s];
  names_add(&past->index, name, past->count);
  state_history *added = APPEND(past->states, past->count);
  added->name = text_copy(name);
  return added;
}

static field_history *field_named(state_history *state, const char *name) {
  int f = names_find(&state->index, name);
  if (f >= 0) return &state->fields[f];
  names_add(&state->index, name, state->count);
  field_history *added = APPEND(state->fields, state->count);
  *added = (field_history){.name = text_copy(name), .health.nonfinite = NOT_COUNTED};
  return added;
}

void history_free(history *past) {
  for (state_history *state = past->states; state < past->states + past->count; state++) {
    for (int f = 0; f < state->count; f++) free(state->fields[f].name);
    names_free(&state->index);
    free(state->fields);
    free(state->name);
  }
  names_free(&past->index);
  free(past->states);
  free(past->set);
  memset(past, 0, sizeof *past);
}

/* ---- Reading ---- */

void history_ask_counts(history *past, source *file, const listed_file *listed) {
  const schema *model = file->schema;
  state_history *state = state_named(past, model->name);
  for (int f = 0; !listed && f < model->field_count; f++)
    file->fields[f].count_nonfinite =
        field_named(state, model->fields[f].name)->health.nonfinite == NOT_COUNTED;
  for (int n = 0; listed && n < listed->field_count; n++) {
    int f = names_find(&model->field_names, listed->fields[n].name);
    if (f >= 0) file->fields[f].count_nonfinite = listed->fields[n].health.nonfinite == NOT_COUNTED;
  }
}

void history_restore(history *past, const char *set, const manifest *listing) {
  history_free(past);
  past->set = text_copy(set);
  for (const listed_file *file = listing->files; file < listing->files + listing->file_count;
       file++) {
    state_history *state = state_named(past, file->state);
    name_list bad = {0};
    for (const listed_field *copy = file->fields; copy < file->fields + file->field_count; copy++) {
      field_history *values = field_named(state, copy->name);
      values->awaits_read = true;
      values->health = copy->health;
      if (copy->health.nonfinite_since) name_list_add(&bad, copy->name);
    }
    if (bad.count)
      say("warning: %s has NaNs or infinities in the %s of the state \"%s\"; `cairn ls` shows the "
          "sets from before",
          set, name_list_format(&bad, "field").text, state->name);
  }
}

void history_note_read(history *past, const source *file, const field_digest *digests, bool named) {
  state_history *state = state_named(past, file->schema->name);
  for (int f = 0; f < file->schema->field_count; f++) {
    if (!file->wanted[f]) continue;
    field_history *values = field_named(state, file->schema->fields[f].name);
    values->known = true;
    values->awaits_read = false;
    if (named) values->health.unread_since = 0;
    /* Each of MAPL's split files adds its own. */
    if (file->fields[f].count_nonfinite)
      values->health.nonfinite = MAX(values->health.nonfinite, 0) + digests[f].nonfinite;
  }
}

/* ---- NaNs and infinities ---- */

void history_note_written(history *past, const schema *model, const field_digest *digests) {
  state_history *state = state_named(past, model->name);
  for (int f = 0; f < model->field_count; f++) {
    field_history *values = field_named(state, model->fields[f].name);
    values->nonfinite += digests[f].nonfinite;
    values->elements += shape_volume(model->fields[f].rank, model->fields[f].shape);
  }
}

typedef enum { NO_CHANGE, GAINED_SOME, TURNED_WHOLLY } health_change;

/* A field that has always had some is masked, and is sound for as long as any value is finite. */
static health_change advance(field_health *health, int64_t nonfinite, int64_t elements,
                             int64_t sequence) {
  int64_t before = health->nonfinite;
  bool wholly = nonfinite == elements;
  health->nonfinite = nonfinite;
  if (!nonfinite || (health->masked && !wholly)) {
    health->nonfinite_since = 0;
    health->masked = false;
    return NO_CHANGE;
  }
  if (before == NOT_COUNTED || (before && (!wholly || before == elements))) return NO_CHANGE;
  health->masked = before && !health->nonfinite_since;
  health->nonfinite_since = sequence;
  return wholly ? TURNED_WHOLLY : GAINED_SOME;
}

void history_judge(history *past, const schema *model, const char *path, int64_t sequence) {
  state_history *state = state_named(past, model->name);
  name_list changed[TURNED_WHOLLY + 1] = {0};
  for (field_history *values = state->fields; values < state->fields + state->count; values++) {
    if (!values->elements) continue;
    health_change change = advance(&values->health, values->nonfinite, values->elements, sequence);
    if (change != NO_CHANGE) name_list_add(&changed[change], values->name);
    values->nonfinite = values->elements = 0;
  }
  static const char *const words[] = {[GAINED_SOME] = "NaNs or infinities have appeared in the",
                                      [TURNED_WHOLLY] = "only NaNs or infinities are left in the"};
  for (health_change change = GAINED_SOME; change <= TURNED_WHOLLY; change++)
    if (changed[change].count)
      say("warning: %s: %s %s of the state \"%s\"; the model may have blown up", path,
          words[change], name_list_format(&changed[change], "field").text, state->name);
}

/* ---- What a set holds and the model has not read ---- */

/* A field that the restored set lacks is marked too, since an older set may have a copy. */
void history_check_read(history *past, const schema *model, int64_t sequence) {
  state_history *state = state_named(past, model->name);
  name_list unread = {0};
  state->in_model = true;
  for (const field *own = model->fields; own < model->fields + model->field_count; own++) {
    field_history *values = field_named(state, own->name);
    if (past->set && !values->known && !(own->marks & CAIRN_WRITE_ONLY)) {
      if (values->awaits_read) name_list_add(&unread, own->name);
      values->health.unread_since = sequence;
    }
    values->known = true;
    values->awaits_read = false;
  }
  if (unread.count)
    say("warning: the model has not read the %s of the state \"%s\", which %s holds, and so has "
        "gone on from its own values. Add every state and field before cairn_restore, or call "
        "cairn_read",
        name_list_format(&unread, "field").text, state->name, past->set);
}

void history_check_dropped(history *past) {
  for (state_history *state = past->states; state < past->states + past->count; state++) {
    name_list dropped = {0};
    for (field_history *values = state->fields; values < state->fields + state->count; values++) {
      if (values->awaits_read && !values->lack_reported) name_list_add(&dropped, values->name);
      values->lack_reported |= values->awaits_read;
    }
    if (dropped.count && state->in_model)
      say("warning: the model lacks the %s of the state \"%s\", which %s holds",
          name_list_format(&dropped, "field").text, state->name, past->set);
    else if (dropped.count)
      say("warning: the model lacks the state \"%s\", so %s has the last copy", state->name,
          past->set);
  }
}

void history_fill(history *past, listed_file *file) {
  state_history *state = state_named(past, file->state);
  for (listed_field *copy = file->fields; copy < file->fields + file->field_count; copy++) {
    copy->health = field_named(state, copy->name)->health;
    copy->health.nonfinite = MAX(copy->health.nonfinite, 0); /* an empty field is never judged */
  }
}
