/* The leader's part in reading: it finds the files, maps them for the writers, and judges what they
 * have read. All of it runs on the metadata thread. */
#include "common/system.h"
#include "common/values.h"
#include "server/leader.h"
#include "store/group.h"
#include "store/inquiry.h"

#include <stdlib.h>

static source *source_of(const leader *self, int n) {
  return &self->server->states[self->reading.states[n]]->mapped;
}

static void forget_maps(leader *self) {
  reading *last = &self->reading;
  for (int n = 0; n < last->count; n++) source_free(source_of(self, n));
  last->count = 0;
}

void reading_free(reading *last) {
  set_search_free(&last->search);
  chosen_set_free(&last->chosen);
  free(last->states);
}

/* ---- Choosing a set ---- */

static void start_search(leader *self, bool announce) {
  const server_options *options = &self->server->options;
  set_search_free(&self->reading.search);
  self->reading.search = (set_search){
      .directory = options->directory, .start_from = options->start_from, .announce = announce};
}

static int choose_set(leader *self, failure *why) {
  chosen_set *chosen = &self->reading.chosen;
  chosen_set_free(chosen);
  if (!set_choose(&self->reading.search, chosen, why)) return CAIRN_OK;
  advise_on_checksum(chosen->path, why);
  chosen_set_free(chosen);
  return why->code;
}

/* Gives NULL for an optional state that the set lacks. */
static int find_in_set(const chosen_set *chosen, const char *state, bool optional,
                       const listed_file **file, failure *why) {
  *file = manifest_find(&chosen->manifest, state);
  if (*file || optional) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s has no state \"%s\"; if the model can start without it, mark it CAIRN_OPTIONAL",
              chosen->path, state);
}

/* ---- Questions ---- */

typedef struct {
  const char *state;
  bool optional;
  inquiry of_file;
} state_inquiry;

static int ask_named(const char *path, state_inquiry *asked, failure *why) {
  TRY(group_settle(path, why));
  if (asked->optional && !path_exists(path)) return CAIRN_OK;
  return inquiry_answer(&asked->of_file, path, NULL, NULL, why);
}

static int ask_chosen(const chosen_set *chosen, state_inquiry *asked, failure *why) {
  const listed_file *file = NULL;
  if (chosen->path) TRY(find_in_set(chosen, asked->state, asked->optional, &file, why));
  if (!file) return CAIRN_OK;
  char *path = listed_file_path(file, chosen->path);
  int code = inquiry_answer(&asked->of_file, path, &file->layout, &file->checked, why);
  free(path);
  return code;
}

/* Choosing checks every state's file, and a model may ask about each state. So the last choice
 * stands while it still gives answers, and always between a set's map and its read. */
static int ask_set(leader *self, state_inquiry *asked, failure *why) {
  const reading *last = &self->reading;
  if (last->chosen.path) {
    int code = ask_chosen(&last->chosen, asked, why);
    if (!code || (last->of_set && last->count)) return code;
  }
  start_search(self, false);
  TRY(choose_set(self, why));
  return ask_chosen(&last->chosen, asked, why);
}

int reading_ask(leader *self, blob *order, blob *answer, failure *why) {
  const char *path = blob_get_text(order);
  state_inquiry asked = {.state = blob_get_text(order)};
  GET(order, asked.optional);
  question *questions = NULL;
  int count = 0;
  while (!blob_ended(order)) {
    question *next = APPEND(questions, count);
    GET(order, *next);
    next->field = blob_get_text(order);
    next->name = blob_get_text(order);
  }
  header_item *answers = NEW(header_item, count);
  for (int n = 0; n < count; n++) answers[n].count = -1;
  asked.of_file = (inquiry){.questions = questions, .count = count, .answers = answers};
  int code = *path ? ask_named(path, &asked, why) : ask_set(self, &asked, why);
  PUT(answer, asked.of_file.version);
  for (int n = 0; n < count; n++) {
    blob_put_int(answer, answers[n].count);
    if (answers[n].values)
      blob_put(answer, answers[n].values, answers[n].count * type_size(answers[n].type));
    free(answers[n].values);
  }
  free(answers);
  free(questions);
  return code;
}

/* ---- Maps ---- */

/* The source is freed with the others even if its map fails. */
static source *add_source(leader *self, int number) {
  *APPEND(self->reading.states, self->reading.count) = number;
  return &self->server->states[number]->mapped;
}

/* Whether there is a file, and then which fields it gives. */
static void put_map(blob *answer, const writer_state *state) {
  bool found = state->mapped.schema != NULL;
  PUT(answer, found);
  if (found) blob_put(answer, state->mapped.wanted, state->schema.field_count * sizeof(bool));
}

/* A file's time moves in ticks, so only after the tick of its last change is an edit sure to show.
 */
static void outwait_clock_tick(const source *file) {
  const double tick = 0.02;
  double age = seconds_on(CLOCK_REALTIME) - 1e-9 * (double)file->versions[0].modified;
  if (age > -tick && !source_has_all_checksums(file)) sleep_for(tick - age);
}

static int map_file(leader *self, blob *order, blob *answer, failure *why) {
  const server_options *options = &self->server->options;
  const char *path = blob_get_text(order), *remedy = blob_get_text(order);
  int number = (int)blob_get_int(order);
  file_version inspected;
  GET(order, inspected);
  writer_state *state = self->server->states[number];
  TRY(group_settle(path, why));
  if (!state->schema.optional || inspected.inode || path_exists(path)) {
    source *file = add_source(self, number);
    int code =
        source_map(file, path, &state->schema, &state->schema, options->allow_narrowing, why);
    if (code) return FAIL(why, code, "%s%s", why->message, file->lacks_fields ? remedy : "");
    if (inspected.inode && !file_unchanged(&inspected, &file->versions[0]))
      return in_file(path, refuse_changed_file(why), why);
    TRY(source_check_written(file, why));
    history_ask_counts(&self->history, file, NULL);
    outwait_clock_tick(file);
  } else if (options->log) {
    say("the optional state \"%s\" keeps its values: there is no %s", state->schema.name, path);
  }
  put_map(answer, state);
  return CAIRN_OK;
}

int reading_map_files(leader *self, blob *order, blob *answer, failure *why) {
  forget_maps(self);
  self->reading.of_set = false;
  while (!blob_ended(order)) TRY(map_file(self, order, answer, why));
  return CAIRN_OK;
}

static int map_member(leader *self, int number, blob *answer, bool *damaged, failure *why) {
  const server_options *options = &self->server->options;
  const chosen_set *chosen = &self->reading.chosen;
  writer_state *state = self->server->states[number];
  const listed_file *listed;
  TRY(find_in_set(chosen, state->schema.name, state->schema.optional, &listed, why));
  if (listed) {
    source *file = add_source(self, number);
    int code = set_map(file, chosen->path, listed, &state->schema, options->allow_narrowing, why);
    *damaged = code == CAIRN_ERR_DAMAGED;
    TRY(code);
    TRY(source_check_written(file, why));
    history_ask_counts(&self->history, file, listed);
  } else if (options->log) {
    say("the optional state \"%s\" keeps its values: %s lacks it", state->schema.name,
        chosen->path);
  }
  put_map(answer, state);
  return CAIRN_OK;
}

/* `states` has their numbers. */
static int choose_and_map(leader *self, blob states, blob *answer, bool *damaged, failure *why) {
  const server_options *options = &self->server->options;
  const chosen_set *chosen = &self->reading.chosen;
  forget_maps(self);
  *damaged = false;
  TRY(choose_set(self, why));
  set_choice choice = {chosen->path != NULL, chosen->manifest.clock};
  PUT(answer, choice);
  if (!choice.found && options->log) say("starting cold: %s has no set", options->directory);
  while (choice.found && !blob_ended(&states))
    TRY(map_member(self, (int)blob_get_int(&states), answer, damaged, why));
  return CAIRN_OK;
}

int reading_map_set(leader *self, blob *order, blob *answer, failure *why) {
  self->reading.of_set = true;
  bool again = blob_get_int(order), damaged;
  if (!again) start_search(self, true);
  TRY(catalog_check_writable(self->server->options.directory, why));
  while (choose_and_map(self, *order, answer, &damaged, why)) {
    if (!damaged) return why->code;
    set_search_note_damage(&self->reading.search, self->reading.chosen.path, why);
    blob_free(answer);
  }
  return why->code = CAIRN_OK;
}

/* ---- After the writers have read ---- */

/* An edit, or a fault of the system, stops a restore even if another file is damaged. */
void reading_note_failure(failure *so_far, const failure *next) {
  if (so_far->code == CAIRN_ERR_DAMAGED && next->code) so_far->code = CAIRN_OK;
  failure_keep_first(so_far, next);
}

/* Values that pass their checksums are right whatever has happened to the file. Any other outcome
 * counts only if the file has stayed as it was mapped. */
static int check_files_unchanged(const leader *self, failure *why) {
  for (int n = 0; !is_system_fault(why->code) && n < self->reading.count; n++) {
    failure change;
    if ((why->code || !source_has_all_checksums(source_of(self, n))) &&
        source_check_unchanged(source_of(self, n), &change))
      return (*why = change).code;
  }
  return why->code;
}

static void take_in(leader *self, field_digest *const *digests) {
  const reading *done = &self->reading;
  const chosen_set *chosen = &done->chosen;
  bool log = self->server->options.log;
  if (done->of_set) history_restore(&self->history, chosen->path, &chosen->manifest);
  for (int n = 0; n < done->count; n++) {
    history_note_read(&self->history, source_of(self, n), digests[n], !done->of_set);
    if (log && (done->of_set || !n)) source_report_missing(source_of(self, n));
  }
  if (!done->of_set) return;
  if (log) say("restored %s", chosen->path);
  if (!chosen->inherited) catalog_resume(&self->catalog, chosen);
}

int reading_conclude(leader *self, field_digest *const *digests, failure *why) {
  reading *done = &self->reading;
  if (!check_files_unchanged(self, why)) take_in(self, digests);
  if (done->of_set && why->code == CAIRN_ERR_DAMAGED)
    set_search_note_damage(&done->search, done->chosen.path, why);
  advise_on_checksum(done->of_set ? done->chosen.path : NULL, why);
  if (why->code) chosen_set_free(&done->chosen);
  forget_maps(self);
  return why->code;
}
