/* The leader's part in writing. A publication is the files between two COMMITs: a set, a group or a
 * lone file. Each is created, filled and sealed on its own; they appear together, in the order in
 * which the model asked, or not at all. */
#include "common/calendar.h"
#include "common/system.h"
#include "server/leader.h"
#include "store/group.h"
#include "store/temporary_file.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  task task;
  publication *whole;
  int number;
  writer_state *state;
  char *shown; /* a named file's path; in a set, its place but for the set's name */
  bool overwrite;
  temporary_file temporary;
  manifest listing; /* of its files alone */
} member;

struct publication {
  task task;
  leader *leader;
  bool is_set;
  member **members;
  int member_count, unsealed;
  bool committed, submitted;
  commit_order order;
  failure why;
  record record;
  /* The metadata thread's. */
  bool partly_published;
  char *temporary_set, *set_path;
  cairn_stats stats;
  publication *next;
};

static void to_metadata_thread(leader *self, task *work, int (*run)(task *, workspace *),
                               void (*finish)(task *)) {
  work->run = run;
  work->finish = finish;
  pool_submit(self->server->pool, METADATA_QUEUE, work);
}

/* ---- Publishing, on the metadata thread ---- */

/* `path` is NULL for named files, which have their own. */
static void judge_values(const publication *whole, const char *path) {
  leader *self = whole->leader;
  member **files = whole->members;
  for (int n = 0; n < whole->member_count; n++)
    history_note_written(&self->history, &files[n]->state->schema, files[n]->temporary.digests);
  for (int n = 0; n < whole->member_count; n++)
    history_judge(&self->history, &files[n]->state->schema, path ? path : files[n]->shown,
                  self->catalog.highest + 1);
}

static int publish_set(publication *whole, failure *why) {
  leader *self = whole->leader;
  char *path = catalog_next_path(&self->catalog, &whole->order.clock);
  judge_values(whole, path);
  free(path);
  manifest listing = {.clock = whole->order.clock, .permanent = self->owes_permanent};
  for (member **file = whole->members; file < whole->members + whole->member_count; file++) {
    history_check_read(&self->history, &(*file)->state->schema, self->catalog.highest + 1);
    history_fill(&self->history, (*file)->listing.files);
    for (int piece = 0; piece < (*file)->listing.file_count; piece++)
      *APPEND(listing.files, listing.file_count) = (*file)->listing.files[piece];
  }
  history_check_dropped(&self->history);
  chosen_set_free(&self->reading.chosen);
  int code = catalog_publish(&self->catalog, whole->temporary_set, &listing, &whole->set_path, why);
  free(listing.files);
  if (!code) self->owes_permanent = false;
  return code;
}

static int publish_named(publication *whole, failure *why) {
  judge_values(whole, NULL);
  group_file *files = NEW(group_file, whole->member_count);
  for (int n = 0; n < whole->member_count; n++) {
    const member *file = whole->members[n];
    files[n] = (group_file){file->temporary.path, file->shown, file->overwrite, file->number};
  }
  int code = group_publish(files, whole->member_count, &whole->partly_published, why);
  free(files);
  return code;
}

static void discard(const publication *whole) {
  failure ignored; /* the next job sweeps up what is left */
  if (whole->temporary_set) path_retire(whole->temporary_set, &ignored);
  for (int n = 0; !whole->is_set && !whole->partly_published && n < whole->member_count; n++)
    if (whole->members[n]->temporary.path) path_remove(whole->members[n]->temporary.path, &ignored);
}

static int publish(task *work, workspace *space) {
  (void)space;
  publication *whole = (publication *)work;
  leader *self = whole->leader;
  failure *why = &work->why;
  *why = whole->why;
  self->owes_permanent |= whole->order.permanent;
  if (!why->code) why->code = whole->is_set ? publish_set(whole, why) : publish_named(whole, why);
  whole->record.published = seconds_now();
  bool renamed = whole->set_path && path_exists(whole->set_path);
  if (why->code == CAIRN_ERR_IO && whole->temporary_set && !renamed)
    catalog_explain(&self->catalog, whole->temporary_set, why);
  if (why->code) discard(whole);
  if (!why->code && whole->is_set) catalog_prune(&self->catalog, whole->set_path);
  whole->record.path = whole->set_path && !why->code ? whole->set_path : work->path;
  whole->record.file_count = whole->member_count;
  whole->record.clock = whole->is_set ? &whole->order.clock : NULL;
  whole->record.stall = whole->order.stall;
  whole->record.waited = whole->order.waited;
  report_add(&self->report, &whole->record, why);
  whole->stats = self->report.stats;
  return why->code;
}

static void finish_publication(task *work);

static void publish_if_ready(leader *self) {
  for (publication *whole = self->publications; whole && whole->committed && !whole->unsealed;
       whole = whole->next) {
    if (!whole->submitted) to_metadata_thread(self, &whole->task, publish, finish_publication);
    whole->submitted = true;
  }
}

static void finish_publication(task *work) {
  publication *whole = (publication *)work;
  blob stats = {0};
  PUT(&stats, whole->stats);
  leader_reply(whole->leader, PUBLISHED, &work->why, &stats);
  blob_free(&stats);
  whole->leader->publications = whole->next;
  for (int n = 0; n < whole->member_count; n++) {
    member *file = whole->members[n];
    temporary_file_free(&file->temporary);
    manifest_free(&file->listing);
    free(file->shown);
    free(file);
  }
  free(whole->members);
  free(whole->temporary_set);
  free(whole->set_path);
  free(whole);
}

/* ---- One file ---- */

static int seal_file(task *work, workspace *space) {
  (void)space;
  member *file = (member *)work;
  return in_file(file->shown, temporary_file_seal(&file->temporary, &file->listing, &work->why),
                 &work->why);
}

static void finish_file(task *work) {
  publication *whole = ((member *)work)->whole;
  failure_keep_first(&whole->why, &work->why);
  whole->unsealed--;
  whole->record.sealed = seconds_now();
  leader_reply(whole->leader, SEALED, &(failure){0}, &(blob){0});
  publish_if_ready(whole->leader);
}

static void filled(void *context, const job_result *result) {
  member *file = context;
  publication *whole = file->whole;
  failure_keep_first(&whole->why, &result->why);
  whole->record.filled = seconds_now();
  whole->record.starved += result->starved;
  file->temporary.digests = job_result_digests(result, &file->state->schema);
  blob_put_rest(&file->temporary.chunks, result->rest);
  if (whole->why.code)
    finish_file(&file->task);
  else
    to_metadata_thread(whole->leader, &file->task, seal_file, finish_file);
}

static int create_file(task *work, workspace *space) {
  (void)space;
  member *file = (member *)work;
  publication *whole = file->whole;
  leader *self = whole->leader;
  if (whole->is_set && !whole->temporary_set)
    TRY(catalog_begin(&self->catalog, &whole->temporary_set, &work->why));
  char *name = state_file_name(&file->state->schema);
  file->temporary.path = whole->is_set ? path_join(whole->temporary_set, name)
                                       : group_begin_file(file->shown, &self->job);
  free(name);
  header_template *kept = whole->is_set ? &file->state->set_template : &file->state->named_template;
  return in_file(file->shown, temporary_file_create(&file->temporary, kept, &work->why),
                 &work->why);
}

/* The job starts even if the file could not be made, because the data is already on its way. */
static void start_filling(task *work) {
  member *file = (member *)work;
  publication *whole = file->whole;
  failure_keep_first(&whole->why, &work->why);
  if (file == whole->members[0]) whole->record.created = seconds_now();
  blob details = {0};
  blob_put_failure(&details, &whole->why);
  blob_put_text(&details, file->shown);
  write_target target = temporary_file_target(&file->temporary);
  if (!whole->why.code) write_target_put(&details, &target);
  leader_start_job(whole->leader, WRITING, file->number, &details, filled, file);
  blob_free(&details);
}

/* ---- Orders ---- */

static publication **open_publication(leader *self) {
  publication **at = &self->publications;
  while (*at && (*at)->committed) at = &(*at)->next;
  return at;
}

/* The older classic formats have no 64-bit integer. Each attribute keeps its size from one set to
 * the next, so the header need not be defined again. */
static void add_clock(attributes *all, const cairn_clock *now) {
  failure impossible;
  if (now->step <= INT32_MAX)
    attributes_set(all, NULL, OF_FILE, STEP_ATTRIBUTE, CAIRN_I32, 1, &(int32_t){(int32_t)now->step},
                   &impossible);
  else
    attributes_set(all, NULL, OF_FILE, STEP_ATTRIBUTE, CAIRN_F64, 1, &(double){(double)now->step},
                   &impossible);
  date_text date = date_format(now, ' ');
  if (now->month)
    attributes_set(all, NULL, OF_FILE, DATE_ATTRIBUTE, CAIRN_TEXT, (int64_t)strlen(date.text),
                   date.text, &impossible);
}

void publish_write(leader *self, blob *order) {
  member *file = NEW(member, 1);
  file->number = (int)blob_get_int(order);
  file->state = server_state(self->server, file->number);
  file->temporary.plan = &file->state->plan;
  file->temporary.format = writer_format(&file->state->schema);
  double ago;
  GET(order, ago);
  GET(order, file->overwrite);
  const char *path = blob_get_text(order), *directory = self->server->options.directory;
  attributes_get(order, &file->temporary.attributes);
  if ((file->temporary.in_set = !*path)) {
    cairn_clock now;
    GET(order, now);
    add_clock(&file->temporary.attributes, &now);
  }
  char *name = state_file_name(&file->state->schema);
  file->task.path = file->shown =
      *path ? text_copy(path) : text_format("%s of a new set in %s", name, directory);
  free(name);

  publication **open = open_publication(self);
  if (!*open) {
    *open = NEW(publication, 1);
    (*open)->leader = self;
    (*open)->is_set = !*path;
    (*open)->task.path = *path ? file->shown : directory;
    (*open)->record.called = seconds_now() - ago;
  }
  publication *whole = file->whole = *open;
  *APPEND_POINTER(whole->members, whole->member_count) = file;
  whole->unsealed++;
  whole->record.bytes += schema_bytes(&file->state->schema);
  to_metadata_thread(self, &file->task, create_file, start_filling);
}

void publish_commit(leader *self, blob *order) {
  publication *whole = self->publications;
  while (whole->committed) whole = whole->next;
  GET(order, whole->order);
  blob_get_failure(order, &whole->why);
  whole->committed = true;
  publish_if_ready(self);
}
