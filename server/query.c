#include "server/query.h"

#include "server/restore.h"
#include "store/named.h"

#include <stdlib.h>

typedef struct {
  task task;
  leader *leader;
  blob body; /* the query's, into which the member below points */
  union {
    path_query path;
    header_query header;
    map_query map;
    finish_query finish;
  };
  blob answer;

  /* Of a READ. */
  field_digest **digests; /* of each file */
  int file_count, jobs_left;
} open_query;

static void send_answer(task *work) {
  open_query *self = (open_query *)work;
  leader_reply(self->leader, ANSWER, query_answer_pack(&(query_answer){work->why, self->answer}));
  blob_free(&self->body);
  blob_free(&self->answer);
  for (int n = 0; n < self->file_count; n++) free(self->digests[n]);
  free(self->digests);
  free(self);
}

/* `path` is what the watchdog names if the disk hangs; "" is the directory of sets. */
static void run_on_metadata_thread(open_query *self, int (*run)(task *, workspace *),
                                   const char *path) {
  const writer_context *writer = self->leader->writer;
  self->task.run = run;
  self->task.finish = send_answer;
  self->task.path = *path ? path : writer->options.directory;
  pool_submit(writer->pool, METADATA_QUEUE, &self->task);
}

/* ---- On the metadata thread ---- */

static int open_run(task *work, workspace *space) {
  (void)space;
  leader *self = ((open_query *)work)->leader;
  const server_options *options = &self->writer->options;
  const network *net = self->writer->net;
  TRY(catalog_open(&self->catalog, options->directory, options->retention, options->log,
                   &work->why));
  if (options->directory_given) TRY(catalog_check_writable(options->directory, &work->why));
  return report_open(&self->report, options, net->writers.count, net->compute.index >= 0,
                     &work->why);
}

static int check_path(task *work, workspace *space) {
  (void)space;
  open_query *self = (open_query *)work;
  return named_check(self->path.path, self->leader->writer->options.overwrite, &work->why);
}

static int ask_header(task *work, workspace *space) {
  (void)space;
  open_query *self = (open_query *)work;
  header_answer answer;
  int code = restore_ask(self->leader, &self->header, &answer, &work->why);
  self->answer = header_answer_pack(&answer);
  header_answer_free(&answer);
  free(self->header.questions);
  return code;
}

static int map_files(task *work, workspace *space) {
  (void)space;
  open_query *self = (open_query *)work;
  map_answer answer = {0};
  int code = restore_map(self->leader, &self->map, &answer, &work->why);
  self->answer = map_answer_pack(&answer);
  free(answer.files);
  free(self->map.files);
  return code;
}

static int conclude_read(task *work, workspace *space) {
  (void)space;
  open_query *self = (open_query *)work;
  return restore_conclude(self->leader, self->digests, &work->why);
}

static int finish_run(task *work, workspace *space) {
  (void)space;
  open_query *self = (open_query *)work;
  for (int n = 0; n < self->finish.count; n++) {
    history_check_read(&self->leader->history, &self->finish.states[n],
                       self->leader->catalog.highest + 1);
    schema_free(&self->finish.states[n]);
  }
  free(self->finish.states);
  report_summary(&self->leader->report);
  return CAIRN_OK;
}

/* ---- Queries that are jobs for all writers ---- */

static void answer_planned(void *context, const job_report *report) {
  open_query *self = context;
  self->task.why = report->why;
  send_answer(&self->task);
}

static void start_planning(open_query *self) {
  job_start order = {.kind = PLANNING, .path = "", .details = self->body};
  plan_query query = plan_query_unpack(&self->body);
  order.state = query.state;
  schema_free(&query.schema);
  dispatch_start(&self->leader->jobs, &order, answer_planned, self);
}

typedef struct {
  open_query *query;
  const source *file;
  int number; /* among the files */
} file_being_read;

static void note_file_read(void *context, const job_report *report) {
  file_being_read *read = context;
  open_query *self = read->query;
  failure why = report->why;
  self->digests[read->number] =
      duplicate(report->digests, report->field_count * sizeof(field_digest));
  if (!why.code) why.code = source_verify(read->file, report->digests, &why);
  restore_note_failure(&self->task.why, &why);
  free(read);
  if (!--self->jobs_left) run_on_metadata_thread(self, conclude_read, "");
}

/* The metadata thread is idle between a MAP and its READ, so its maps can be used here. */
static void start_reading(open_query *self) {
  const pending_read *mapped = &self->leader->reading;
  self->jobs_left = self->file_count = mapped->count;
  self->digests = NEW(field_digest *, mapped->count);
  for (int n = 0; n < mapped->count; n++) {
    file_being_read read = {self, &self->leader->writer->states[mapped->states[n]]->mapped, n};
    job_start order = {.kind = READING, .state = mapped->states[n], .path = ""};
    source_put(&order.details, read.file);
    dispatch_start(&self->leader->jobs, &order, note_file_read, duplicate(&read, sizeof read));
    blob_free(&order.details);
  }
  if (!mapped->count) run_on_metadata_thread(self, conclude_read, "");
}

void query_start(leader *owner, control_message *arrived) {
  open_query *self = NEW(open_query, 1);
  self->leader = owner;
  self->body = blob_move(&arrived->body);
  switch (arrived->kind) {
  case PLAN: start_planning(self); break;
  case READ: start_reading(self); break;
  case OPEN: run_on_metadata_thread(self, open_run, ""); break;
  case CHECK_PATH:
    self->path = path_query_unpack(&self->body);
    run_on_metadata_thread(self, check_path, self->path.path);
    break;
  case ASK:
    self->header = header_query_unpack(&self->body);
    run_on_metadata_thread(self, ask_header, self->header.path);
    break;
  case MAP:
    self->map = map_query_unpack(&self->body);
    run_on_metadata_thread(self, map_files, self->map.files->path);
    break;
  default:
    self->finish = finish_query_unpack(&self->body);
    run_on_metadata_thread(self, finish_run, "");
  }
}
