#include "server/job.h"

#include <stdlib.h>

/* Only so many of the oldest jobs are looked at, so that a poll costs the same however many wait.
 */
enum { ACTIVE_JOBS = 64 };

void *job_new(size_t size, const job_type *type, writer_context *writer, const job_start *order) {
  job *work = allocate(1, size);
  work->type = type;
  work->writer = writer;
  work->state = writer_find_state(writer, order->state);
  work->id = order->id;
  work->outcome.why = order->why;
  work->children_left = team_child_count(&writer->net->writers);
  return work;
}

void job_open_stream(job *work, data_direction way, const char *path, const bool *wanted) {
  work->task.path = path;
  work->stream = (data_stream){
      .writer = work->writer,
      .state = work->state,
      .outcome = &work->outcome,
      .path = path,
      .way = way,
      .next = chunk_iterator_start(&work->state->plan, work->writer->net->writers.index, wanted)};
  chunk_iterator_next(&work->stream.next);
}

void job_queue_add(job_queue *jobs, job *work) {
  work->outcome.digests = NEW(field_digest, work->state->schema.field_count);
  *(jobs->first ? &jobs->last->next : &jobs->first) = work;
  jobs->last = work;
}

void job_queue_add_report(job_queue *jobs, const job_report *report) {
  job *work = jobs->first;
  while (work->id != report->id) work = work->next;
  job_outcome *total = &work->outcome;
  failure_keep_first(&total->why, &report->why);
  total->starved = MAX(total->starved, report->starved);
  for (int f = 0; f < report->field_count; f++)
    field_digest_add(&total->digests[f], &report->digests[f]);
  blob_put_rest(&total->placed, &report->placed);
  work->children_left--;
}

static void report_and_free(job *work) {
  network *net = work->writer->net;
  job_outcome *own = &work->outcome;
  job_report report = {
      work->id, own->why, own->starved, own->digests, work->state->schema.field_count, own->placed};
  if (net->writers.index)
    channel_send(&net->control, net->writers.parent, DONE, job_report_pack(&report));
  else
    channel_send(&net->control, net->rank, ALL_DONE, job_report_pack(&report));
  if (work->type->free) work->type->free(work);
  blob_free(&own->placed);
  free(own->digests);
  free(work->stream.window_hashes);
  free(work);
}

static void enter_next_phase(task *finished) {
  job *work = (job *)finished;
  failure_keep_first(&work->outcome.why, &finished->why);
  work->phase++;
}

static void submit(job *work, job_phase phase, task_queue queue, int (*run)(task *, workspace *)) {
  work->phase = phase;
  work->task.run = run;
  work->task.finish = enter_next_phase;
  pool_submit(work->writer->pool, queue, &work->task);
}

static bool has_data_to_move(const job *work) {
  return work->stream.state && (stream_has_more(&work->stream) || work->busy);
}

/* The job whose turn it is to move data. */
static job *current_job(const job_queue *jobs) {
  job *work = jobs->first;
  for (int n = 0; work && n < ACTIVE_JOBS; n++, work = work->next)
    if (has_data_to_move(work)) return work;
  return NULL;
}

static void advance(job *work, const job_queue *jobs) {
  if (work->phase == QUEUED && !has_data_to_move(work)) {
    if (!work->busy) work->phase = FINISHED;
  } else if (work->phase == QUEUED) {
    if (work->outcome.why.code || !work->type->open)
      work->phase = MOVING;
    else if (work == current_job(jobs))
      submit(work, OPENING, DISK_QUEUE, work->type->open);
  } else if (work->phase == MOVING && !has_data_to_move(work) && !work->stream.open_windows) {
    submit(work, CLOSING, work->type->close_queue, work->type->close);
  }
}

static bool do_own_work(job *work, const job_queue *jobs, window_ring *ring) {
  if (!work->type->progress || !(work->busy || work->stream.open_windows)) return false;
  return work->type->progress(work, ring, work->phase == MOVING && work == current_job(jobs));
}

bool job_queue_progress(job_queue *jobs, window_ring *ring) {
  bool moved = false;
  job *kept = NULL, **at = &jobs->first;
  for (int n = 0; *at && n < ACTIVE_JOBS; n++) {
    job *work = *at;
    job_phase before = work->phase;
    moved |= do_own_work(work, jobs, ring);
    advance(work, jobs);
    moved |= work->phase != before;
    if (work->phase == FINISHED && !work->children_left) {
      *at = work->next;
      if (work == jobs->last) jobs->last = kept;
      report_and_free(work);
      moved = true;
    } else {
      kept = work;
      at = &work->next;
    }
  }
  job *current = current_job(jobs);
  bool streams = current && current->phase == MOVING && stream_has_more(&current->stream);
  return window_ring_progress(ring, streams ? &current->stream : NULL) || moved;
}
