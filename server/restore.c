#include "server/restore.h"

#include "common/system.h"
#include "store/group.h"
#include "store/inquiry.h"

#include <stdlib.h>

static source *source_of(const leader *self, int n) {
  return &self->writer->states[self->reading.states[n]]->mapped;
}

static void forget_maps(leader *self) {
  pending_read *last = &self->reading;
  for (int n = 0; n < last->count; n++) source_free(source_of(self, n));
  last->count = 0;
}

/* ---- Choosing a set ---- */

static void start_search(leader *self, bool announce) {
  const server_options *options = &self->writer->options;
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

static int ask_named(const char *path, const header_query *query, inquiry *asked, failure *why) {
  TRY(group_settle(path, why));
  if (query->optional && !path_exists(path)) return CAIRN_OK;
  return inquiry_answer(asked, path, NULL, NULL, why);
}

static int ask_chosen(const chosen_set *chosen, const header_query *query, inquiry *asked,
                      failure *why) {
  const listed_file *file = NULL;
  if (chosen->path) TRY(find_in_set(chosen, query->state, query->optional, &file, why));
  if (!file) return CAIRN_OK;
  char *path = listed_file_path(file, chosen->path);
  int code = inquiry_answer(asked, path, &file->layout, &file->checked, why);
  free(path);
  return code;
}

/* Choosing checks every state's file, and a model may ask about each state. So the last choice
 * stands while it still gives answers, and always between a set's map and its read. */
static int ask_set(leader *self, const header_query *query, inquiry *asked, failure *why) {
  const pending_read *last = &self->reading;
  if (last->chosen.path) {
    int code = ask_chosen(&last->chosen, query, asked, why);
    if (!code || (last->of_set && last->count)) return code;
  }
  start_search(self, false);
  TRY(choose_set(self, why));
  return ask_chosen(&last->chosen, query, asked, why);
}

int restore_ask(leader *self, const header_query *query, header_answer *answer, failure *why) {
  *answer = (header_answer){.items = NEW(header_item, query->count), .count = query->count};
  for (int n = 0; n < query->count; n++) answer->items[n].count = -1;
  inquiry asked = {.questions = query->questions, .count = query->count, .answers = answer->items};
  int code =
      *query->path ? ask_named(query->path, query, &asked, why) : ask_set(self, query, &asked, why);
  answer->version = asked.version;
  return code;
}

/* ---- Maps ---- */

/* The source is freed with the others even if its map fails. */
static source *add_source(leader *self, int number) {
  *APPEND(self->reading.states, self->reading.count) = number;
  return &self->writer->states[number]->mapped;
}

/* A file's time moves in ticks, so only after the tick of its last change is an edit sure to show.
 */
static void outwait_clock_tick(const source *file) {
  const double tick = 0.02;
  double age = seconds_on(CLOCK_REALTIME) - 1e-9 * (double)file->versions[0].modified;
  if (age > -tick && !source_has_all_checksums(file)) sleep_for(tick - age);
}

static int map_named(leader *self, const file_to_map *wanted, const char *remedy, failure *why) {
  const server_options *options = &self->writer->options;
  const char *path = wanted->path;
  const writer_state *state = self->writer->states[wanted->state];
  TRY(group_settle(path, why));
  if (!state->schema.optional || wanted->asked.inode || path_exists(path)) {
    source *file = add_source(self, wanted->state);
    int code =
        source_map(file, path, &state->schema, &state->schema, options->allow_narrowing, why);
    if (code) return FAIL(why, code, "%s%s", why->message, file->lacks_fields ? remedy : "");
    if (wanted->asked.inode && !file_unchanged(&wanted->asked, &file->versions[0]))
      return in_file(path, refuse_changed_file(why), why);
    TRY(source_check_written(file, why));
    history_ask_counts(&self->history, file, NULL);
    outwait_clock_tick(file);
  } else if (options->log) {
    say("the optional state \"%s\" keeps its values: there is no %s", state->schema.name, path);
  }
  return CAIRN_OK;
}

static int map_member(leader *self, int number, bool *damaged, failure *why) {
  const server_options *options = &self->writer->options;
  const chosen_set *chosen = &self->reading.chosen;
  writer_state *state = self->writer->states[number];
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
  return CAIRN_OK;
}

static int choose_and_map(leader *self, const map_query *query, bool *damaged, failure *why) {
  const server_options *options = &self->writer->options;
  forget_maps(self);
  *damaged = false;
  TRY(choose_set(self, why));
  bool found = self->reading.chosen.path != NULL;
  if (!found && options->log) say("starting cold: %s has no set", options->directory);
  for (int n = 0; found && n < query->count; n++)
    TRY(map_member(self, query->files[n].state, damaged, why));
  return CAIRN_OK;
}

static int map_set(leader *self, const map_query *query, failure *why) {
  if (!query->again) start_search(self, true);
  TRY(catalog_check_writable(self->writer->options.directory, why));
  for (bool damaged; choose_and_map(self, query, &damaged, why);) {
    if (!damaged) return why->code;
    set_search_note_damage(&self->reading.search, self->reading.chosen.path, why);
  }
  return why->code = CAIRN_OK;
}

int restore_map(leader *self, const map_query *query, map_answer *answer, failure *why) {
  const chosen_set *chosen = &self->reading.chosen;
  forget_maps(self);
  self->reading.of_set = query->of_set;
  if (query->of_set) TRY(map_set(self, query, why));
  for (int n = 0; !query->of_set && n < query->count; n++)
    TRY(map_named(self, &query->files[n], query->remedy, why));
  *answer = (map_answer){.found = !query->of_set || chosen->path, .clock = chosen->manifest.clock};
  for (int n = 0; answer->found && n < query->count; n++) {
    const source *file = &self->writer->states[query->files[n].state]->mapped;
    *APPEND(answer->files, answer->count) = (mapped_file){
        file->schema != NULL, file->wanted, file->schema ? file->schema->field_count : 0};
  }
  return CAIRN_OK;
}

/* ---- After the writers have read ---- */

/* An edit, or a fault of the system, stops a restore even if another file is damaged. */
void restore_note_failure(failure *so_far, const failure *next) {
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

static void note_success(leader *self, field_digest *const *digests) {
  const pending_read *done = &self->reading;
  const chosen_set *chosen = &done->chosen;
  bool log = self->writer->options.log;
  if (done->of_set) history_restore(&self->history, chosen->path, &chosen->manifest);
  for (int n = 0; n < done->count; n++) {
    history_note_read(&self->history, source_of(self, n), digests[n], !done->of_set);
    if (log && (done->of_set || !n)) source_report_missing(source_of(self, n));
  }
  if (!done->of_set) return;
  if (log) say("restored %s", chosen->path);
  if (!chosen->inherited) catalog_resume(&self->catalog, chosen);
}

int restore_conclude(leader *self, field_digest *const *digests, failure *why) {
  pending_read *done = &self->reading;
  if (!check_files_unchanged(self, why)) note_success(self, digests);
  if (done->of_set && why->code == CAIRN_ERR_DAMAGED)
    set_search_note_damage(&done->search, done->chosen.path, why);
  advise_on_checksum(done->of_set ? done->chosen.path : NULL, why);
  if (why->code) chosen_set_free(&done->chosen);
  forget_maps(self);
  return why->code;
}
