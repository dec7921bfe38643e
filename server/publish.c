/* The steps alternate between the rank's thread (R) and the metadata thread (M), so each is a
 * callback of the one before. They stand below in the reverse of this order.
 *
 *   each file:        publish_write (R), create_file (M), start_writers (R), on_writers_done (R),
 *                     complete_file (M), finish_file (R)
 *   the publication:  publish_commit (R), publish_if_ready (R), publish (M), finish_publication (R)
 */
#include "server/publish.h"

#include "common/calendar.h"
#include "common/system.h"
#include "server/formats.h"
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
} published_file;

struct publication {
  task task;
  leader *leader;
  bool is_set;
  published_file **files;
  int file_count, incomplete;
  bool committed, submitted;
  commit_order order;
  failure why;
  checkpoint_record record;
  /* Only the metadata thread uses these. */
  bool partly_published;
  char *temporary_set, *set_path;
  cairn_stats stats;
  publication *next;
};

static void to_metadata_thread(leader *self, task *work, int (*run)(task *, workspace *),
                               void (*finish)(task *)) {
  work->run = run;
  work->finish = finish;
  pool_submit(self->writer->pool, METADATA_QUEUE, work);
}

/* ---- Publishing, on the metadata thread ---- */

/* `path` is NULL for named files, which have their own. */
static void judge_values(const publication *whole, const char *path) {
  leader *self = whole->leader;
  published_file **files = whole->files;
  for (int n = 0; n < whole->file_count; n++)
    history_note_written(&self->history, &files[n]->state->schema, files[n]->temporary.digests);
  for (int n = 0; n < whole->file_count; n++)
    history_judge(&self->history, &files[n]->state->schema, path ? path : files[n]->shown,
                  self->catalog.highest + 1);
}

static int publish_set(publication *whole, failure *why) {
  leader *self = whole->leader;
  char *path = catalog_next_path(&self->catalog, &whole->order.clock);
  judge_values(whole, path);
  free(path);
  manifest listing = {.clock = whole->order.clock, .permanent = self->owes_permanent};
  for (published_file **file = whole->files; file < whole->files + whole->file_count; file++) {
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
  group_file *renames = NEW(group_file, whole->file_count);
  for (int n = 0; n < whole->file_count; n++) {
    const published_file *file = whole->files[n];
    renames[n] = (group_file){file->temporary.path, file->shown, file->overwrite, file->number};
  }
  int code = group_publish(renames, whole->file_count, &whole->partly_published, why);
  free(renames);
  return code;
}

static void discard(const publication *whole) {
  failure ignored; /* the next job sweeps up what is left */
  if (whole->temporary_set) path_retire(whole->temporary_set, &ignored);
  for (int n = 0; !whole->is_set && !whole->partly_published && n < whole->file_count; n++)
    if (whole->files[n]->temporary.path) path_remove(whole->files[n]->temporary.path, &ignored);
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
  whole->record.file_count = whole->file_count;
  whole->record.clock = whole->is_set ? &whole->order.clock : NULL;
  whole->record.stall = whole->order.stall;
  whole->record.waited = whole->order.waited;
  report_add(&self->report, &whole->record, why);
  whole->stats = self->report.stats;
  return why->code;
}

static void finish_publication(task *work);

static void publish_if_ready(leader *self) {
  for (publication *whole = self->publications; whole && whole->committed && !whole->incomplete;
       whole = whole->next) {
    if (!whole->submitted) to_metadata_thread(self, &whole->task, publish, finish_publication);
    whole->submitted = true;
  }
}

static void finish_publication(task *work) {
  publication *whole = (publication *)work;
  leader_reply(whole->leader, PUBLISHED,
               commit_result_pack(&(commit_result){work->why, whole->stats}));
  whole->leader->publications = whole->next;
  for (int n = 0; n < whole->file_count; n++) {
    published_file *file = whole->files[n];
    temporary_file_free(&file->temporary);
    manifest_free(&file->listing);
    free(file->shown);
    free(file);
  }
  free(whole->files);
  free(whole->temporary_set);
  free(whole->set_path);
  free(whole);
}

/* ---- One file ---- */

static int complete_file(task *work, workspace *space) {
  (void)space;
  published_file *file = (published_file *)work;
  return in_file(file->shown, temporary_file_complete(&file->temporary, &file->listing, &work->why),
                 &work->why);
}

static void finish_file(task *work) {
  publication *whole = ((published_file *)work)->whole;
  failure_keep_first(&whole->why, &work->why);
  whole->incomplete--;
  whole->record.completed = seconds_now();
  leader_reply(whole->leader, COMPLETED, NO_BODY);
  publish_if_ready(whole->leader);
}

static void on_writers_done(void *context, const job_report *result) {
  published_file *file = context;
  publication *whole = file->whole;
  failure_keep_first(&whole->why, &result->why);
  whole->record.filled = seconds_now();
  whole->record.starved += result->starved;
  file->temporary.digests = duplicate(result->digests, result->field_count * sizeof(field_digest));
  blob_put_rest(&file->temporary.chunks, &result->placed);
  if (whole->why.code)
    finish_file(&file->task);
  else
    to_metadata_thread(whole->leader, &file->task, complete_file, finish_file);
}

static int create_file(task *work, workspace *space) {
  (void)space;
  published_file *file = (published_file *)work;
  publication *whole = file->whole;
  leader *self = whole->leader;
  if (whole->is_set && !whole->temporary_set)
    TRY(catalog_begin(&self->catalog, &whole->temporary_set, &work->why));
  char *name = state_file_name(&file->state->schema);
  file->temporary.path = whole->is_set ? path_join(whole->temporary_set, name)
                                       : group_begin_file(file->shown, &self->token);
  free(name);
  header_template *kept = whole->is_set ? &file->state->set_template : &file->state->named_template;
  return in_file(file->shown, temporary_file_create(&file->temporary, kept, &work->why),
                 &work->why);
}

/* The job starts even if the file could not be made, because the data is already on its way. */
static void start_writers(task *work) {
  published_file *file = (published_file *)work;
  publication *whole = file->whole;
  failure_keep_first(&whole->why, &work->why);
  if (file == whole->files[0]) whole->record.created = seconds_now();
  job_start order = {
      .kind = WRITING, .state = file->number, .why = whole->why, .path = file->shown};
  write_target target = temporary_file_target(&file->temporary);
  if (!whole->why.code) write_target_put(&order.details, &target);
  dispatch_start(&whole->leader->jobs, &order, on_writers_done, file);
  blob_free(&order.details);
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

static published_file *file_new(const leader *self, write_order *order) {
  published_file *file = NEW(published_file, 1);
  file->number = order->state;
  file->state = writer_find_state(self->writer, order->state);
  file->overwrite = order->overwrite;
  file->temporary = (temporary_file){.format = writer_format(&file->state->schema),
                                     .plan = &file->state->plan,
                                     .attributes = order->attributes,
                                     .in_set = !*order->path};
  if (file->temporary.in_set) add_clock(&file->temporary.attributes, &order->clock);
  char *name = state_file_name(&file->state->schema);
  file->task.path = file->shown =
      *order->path ? text_copy(order->path)
                   : text_format("%s of a new set in %s", name, self->writer->options.directory);
  free(name);
  return file;
}

void publish_write(leader *self, write_order *order) {
  published_file *file = file_new(self, order);
  publication **open = open_publication(self);
  if (!*open) {
    *open = NEW(publication, 1);
    (*open)->leader = self;
    (*open)->is_set = file->temporary.in_set;
    (*open)->task.path = (*open)->is_set ? self->writer->options.directory : file->shown;
    (*open)->record.called = seconds_now() - order->seconds_ago;
  }
  publication *whole = file->whole = *open;
  *APPEND_POINTER(whole->files, whole->file_count) = file;
  whole->incomplete++;
  whole->record.bytes += schema_bytes(&file->state->schema);
  to_metadata_thread(self, &file->task, create_file, start_writers);
}

void publish_commit(leader *self, const commit_order *order) {
  publication *whole = self->publications;
  while (whole->committed) whole = whole->next;
  whole->order = *order;
  failure_keep_first(&whole->why, &order->why);
  whole->committed = true;
  publish_if_ready(self);
}
