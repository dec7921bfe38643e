/* The leader's answers to the orders that the model waits for. All but PLAN come only once every
 * earlier write is finished. */
#include "server/leader.h"
#include "store/named.h"

#include <stdlib.h>

typedef struct {
  task task;
  leader *leader;
  const server_options *options;
  letter_kind kind;
  blob order, answer;
  int jobs_left;
  field_digest **digests; /* of each file of a READ */
  int file_count;
} query;

static int open_run(query *self, failure *why) {
  const network *net = self->leader->server->net;
  catalog *sets = &self->leader->catalog;
  TRY(catalog_open(sets, self->options->directory, self->options->retention, self->options->log,
                   why));
  if (self->options->directory_given) TRY(catalog_check_writable(sets->directory, why));
  return report_open(&self->leader->report, self->options, net->writers.count,
                     net->compute.index >= 0, why);
}

static int check_path(query *self, failure *why) {
  return named_check(blob_get_text(&self->order), self->options->overwrite, why);
}

/* The order has the states of which some field may never have been read. */
static int finish_run(query *self) {
  while (!blob_ended(&self->order)) {
    schema state;
    schema_get(&self->order, &state);
    history_check_read(&self->leader->history, &state, self->leader->catalog.highest + 1);
    schema_free(&state);
  }
  report_summary(&self->leader->report);
  return CAIRN_OK;
}

static int run_query(task *work, workspace *space) {
  (void)space;
  query *self = (query *)work;
  failure *why = &work->why;
  switch (self->kind) {
  case OPEN: return open_run(self, why);
  case CHECK_PATH: return check_path(self, why);
  case ASK: return reading_ask(self->leader, &self->order, &self->answer, why);
  case MAP_FILES: return reading_map_files(self->leader, &self->order, &self->answer, why);
  case MAP_SET: return reading_map_set(self->leader, &self->order, &self->answer, why);
  case READ: return reading_conclude(self->leader, self->digests, why);
  default: return finish_run(self);
  }
}

static void answer(task *work) {
  query *self = (query *)work;
  leader_reply(self->leader, ANSWER, &work->why, &self->answer);
  blob_free(&self->order);
  blob_free(&self->answer);
  for (int n = 0; n < self->file_count; n++) free(self->digests[n]);
  free(self->digests);
  free(self);
}

static void planned(void *context, const job_result *result) {
  query *self = context;
  self->task.why = result->why;
  answer(&self->task);
}

typedef struct {
  query *query;
  const source *file;
  int number; /* among the files */
} read_context;

static void file_read(void *context, const job_result *result) {
  read_context *job_of = context;
  query *self = job_of->query;
  failure why = result->why;
  self->digests[job_of->number] = job_result_digests(result, job_of->file->schema);
  if (!why.code) why.code = source_verify(job_of->file, self->digests[job_of->number], &why);
  reading_note_failure(&self->task.why, &why);
  free(job_of);
  if (!--self->jobs_left) pool_submit(self->leader->server->pool, METADATA_QUEUE, &self->task);
}

/* The metadata thread is idle between a map and its READ, so its maps can be used here. */
static void start_reads(query *self) {
  const reading *mapped = &self->leader->reading;
  self->jobs_left = self->file_count = mapped->count;
  self->digests = NEW(field_digest *, mapped->count);
  for (int n = 0; n < mapped->count; n++) {
    read_context job_of = {self, &self->leader->server->states[mapped->states[n]]->mapped, n};
    blob details = {0};
    source_put(&details, job_of.file);
    leader_start_job(self->leader, READING, mapped->states[n], &details, file_read,
                     duplicate(&job_of, sizeof job_of));
    blob_free(&details);
  }
}

void query_start(leader *owner, letter *arrived) {
  query *self = NEW(query, 1);
  *self = (query){.task = {.run = run_query, .finish = answer},
                  .leader = owner,
                  .options = &owner->server->options,
                  .kind = arrived->kind,
                  .order = blob_move(&arrived->body)};
  /* These orders start with their path. */
  bool has_path = self->kind == CHECK_PATH || self->kind == MAP_FILES || self->kind == ASK;
  self->task.path = has_path && *self->order.bytes ? self->order.bytes : self->options->directory;
  if (self->kind == PLAN) {
    int number = (int)blob_get_int(&self->order);
    leader_start_job(owner, PLANNING, number, &self->order, planned, self);
    return;
  }
  if (self->kind == READ) start_reads(self);
  if (!self->jobs_left) pool_submit(owner->server->pool, METADATA_QUEUE, &self->task);
}
