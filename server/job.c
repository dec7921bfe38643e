/* The life of a job on one writer. Jobs move their data strictly in turn, as the compute ranks do,
 * but one may be syncing while the next is under way. A job that has failed still takes or sends
 * every message, so that no rank is left waiting. */
#include "server/writer.h"

#include <stdlib.h>

/* Only so many of the oldest jobs are looked at, so that a turn costs the same however many wait.
 */
enum { ACTIVE_JOBS = 64 };

static void start_writing(job *work, blob *order) {
  blob_get_failure(order, &work->why);
  work->shown = text_copy(blob_get_text(order));
  work->round.pending = writer_format(&work->state->schema) == &pnetcdf_format;
  if (work->why.code) return;
  write_target target = write_target_get(order);
  sink_start(&work->sink, writer_format(&work->state->schema), &work->state->plan, &target,
             work->server->net->writers.index);
}

void job_start(server *self, blob *order) {
  job *work = NEW(job, 1);
  work->server = self;
  work->id = blob_get_int(order);
  work->kind = (job_kind)blob_get_int(order);
  work->state = server_state(self, (int)blob_get_int(order));
  work->children_left = team_child_count(&self->net->writers);
  if (work->kind == PLANNING) planning_start(work, order);
  if (work->kind == WRITING) start_writing(work, order);
  if (work->kind == READING) {
    source_get(order, &work->source, &work->state->schema);
    source_open(&work->source, self->options.memory / 4);
  }
  work->task.path = work->kind == WRITING ? work->shown : work->source.path;
  work->digests = NEW(field_digest, work->state->schema.field_count);
  work->walk =
      chunk_iterator_start(&work->state->plan, self->net->writers.index, work->source.wanted);
  chunk_iterator_next(&work->walk);
  *(self->jobs ? &self->newest_job->next : &self->jobs) = work;
  self->newest_job = work;
}

void job_child_done(server *self, blob *report) {
  job *work = self->jobs;
  for (int64_t id = blob_get_int(report); work->id != id;) work = work->next;
  blob_get_failure(report, &work->why);
  double starved;
  GET(report, starved);
  work->starved = MAX(work->starved, starved);
  for (int f = 0; f < work->state->schema.field_count; f++) {
    field_digest share;
    GET(report, share);
    field_digest_add(&work->digests[f], &share);
  }
  blob_put_rest(&work->placed, report);
  work->children_left--;
}

static void report_and_free(job *work) {
  network *net = work->server->net;
  if (work->rereads && !work->why.code)
    in_file(work->source.path, refuse_changed_file(&work->why), &work->why);
  blob report = {0};
  blob_put_int(&report, work->id);
  blob_put_failure(&report, &work->why);
  PUT(&report, work->starved);
  blob_put(&report, work->digests, work->state->schema.field_count * sizeof(field_digest));
  blob_put_rest(&report, &work->placed);
  if (net->writers.index)
    post_send(&net->mail, net->writers.parent, DONE, &report);
  else
    post_send(&net->mail, net->rank, JOB_DONE, &report);
  blob_free(&report);
  source_free(&work->source);
  sink_free(&work->sink);
  blob_free(&work->placed);
  free(work->shown);
  free(work->digests);
  free(work);
}

static int open_file(task *opening, workspace *space) {
  (void)space;
  job *work = (job *)opening;
  return in_file(work->shown,
                 disk_open(&work->sink.disk, work->sink.path, DISK_WRITE, &opening->why),
                 &opening->why);
}

static int close_file(task *closing, workspace *space) {
  (void)space;
  job *work = (job *)closing;
  source_close(&work->source);
  if (!work->sink.disk.open) return CAIRN_OK;
  return in_file(work->shown, sink_close(&work->sink, &closing->why), &closing->why);
}

static void next_phase(task *finished) {
  job *work = (job *)finished;
  failure_keep_first(&work->why, &finished->why);
  work->phase++;
}

static void submit(job *work, job_phase phase, task_queue which, int (*run)(task *, workspace *)) {
  work->phase = phase;
  work->task.run = run;
  work->task.finish = next_phase;
  pool_submit(work->server->pool, which, &work->task);
}

static bool has_work(const job *work) {
  return work->kind != PLANNING && (!chunk_iterator_ended(&work->walk) || work->round.pending);
}

/* The job whose turn it is to move data. */
static job *current_job(const server *self) {
  job *work = self->jobs;
  for (int n = 0; work && n < ACTIVE_JOBS; n++, work = work->next)
    if (has_work(work)) return work;
  return NULL;
}

static void advance(job *work) {
  if (work->kind == PLANNING) {
    if (work->phase == QUEUED && planning_finish(work)) work->phase = FINISHED;
  } else if (work->phase == QUEUED) {
    if (!has_work(work))
      work->phase = FINISHED;
    else if (work->why.code || work->kind == READING)
      work->phase = MOVING;
    else if (work == current_job(work->server))
      submit(work, OPENING, DISK_QUEUE, open_file);
  } else if (work->phase == MOVING && !has_work(work) && !work->open_windows) {
    submit(work, CLOSING, work->kind == READING ? METADATA_QUEUE : DISK_QUEUE, close_file);
  }
}

bool jobs_progress(server *self) {
  bool moved = false;
  job *kept = NULL, **at = &self->jobs;
  for (int n = 0; *at && n < ACTIVE_JOBS; n++) {
    job *work = *at;
    job_phase before = work->phase;
    advance(work);
    moved |= work->phase != before;
    if (work->phase == FINISHED && !work->children_left) {
      *at = work->next;
      if (work == self->newest_job) self->newest_job = kept;
      report_and_free(work);
      moved = true;
    } else {
      kept = work;
      at = &work->next;
    }
  }
  job *current = current_job(self);
  if (current && current->phase != MOVING) current = NULL;
  if (current && current->round.pending) moved |= collective_progress(current);
  return transfer_progress(self,
                           current && !chunk_iterator_ended(&current->walk) ? current : NULL) ||
         moved;
}
