/* The life of a job on one writer. Jobs move their data strictly in turn, as the compute ranks do,
 * but one may be syncing while the next is under way. A job that has failed still takes or sends
 * every message, so that no rank is left waiting. */
#include "server/writer.h"

#include <stdlib.h>

static void start_writing(job *work, blob *order) {
  blob_get_failure(order, &work->why);
  work->draft = text_copy(blob_get_text(order));
  work->shown = text_copy(blob_get_text(order));
  if (work->why.code) return;
  blob_take(order, work->server->net->writers.index * sizeof(int64_t));
  work->region = blob_get_int(order);
}

void job_start(server *self, blob *order) {
  job *work = NEW(job, 1), **last = &self->jobs;
  work->server = self;
  work->id = blob_get_int(order);
  work->kind = (job_kind)blob_get_int(order);
  work->state = server_state(self, (int)blob_get_int(order));
  work->children_left = team_child_count(&self->net->writers);
  if (work->kind == PLANNING) planning_start(work, order);
  if (work->kind == WRITING) start_writing(work, order);
  if (work->kind == READING) source_get(order, &work->source, &work->state->schema);
  work->task.path = work->kind == WRITING ? work->shown : work->source.path;
  work->crcs = NEW(uint32_t, work->state->schema.field_count);
  work->walk = walk_start(&work->state->plan, self->net->writers.index, work->source.wanted);
  walk_next(&work->walk);
  while (*last) last = &(*last)->next;
  *last = work;
}

void job_child_done(server *self, blob *report) {
  job *work = self->jobs;
  for (int64_t id = blob_get_int(report); work->id != id;) work = work->next;
  blob_get_failure(report, &work->why);
  double starved;
  GET(report, starved);
  work->starved = MAX(work->starved, starved);
  for (int f = 0; f < work->state->schema.field_count; f++) {
    uint32_t share;
    GET(report, share);
    work->crcs[f] ^= share;
  }
  work->children_left--;
}

static void report_and_free(job *work) {
  network *net = work->server->net;
  blob report = {0};
  blob_put_int(&report, work->id);
  blob_put_failure(&report, &work->why);
  PUT(&report, work->starved);
  blob_put(&report, work->crcs, work->state->schema.field_count * sizeof(uint32_t));
  if (net->writers.index)
    post_send(&net->mail, team_parent(&net->writers), DONE, &report);
  else
    post_send(&net->mail, net->rank, JOB_DONE, &report);
  blob_free(&report);
  source_free(&work->source);
  free(work->draft);
  free(work->shown);
  free(work->crcs);
  free(work);
}

static int open_file(task *opening, workspace *space) {
  (void)space;
  job *work = (job *)opening;
  if (work->kind == READING) return source_open(&work->source, &opening->why);
  return in_file(work->shown, disk_open(&work->disk, work->draft, DISK_WRITE, &opening->why),
                 &opening->why);
}

static int close_file(task *closing, workspace *space) {
  (void)space;
  job *work = (job *)closing;
  source_close(&work->source);
  if (!work->disk.open) return CAIRN_OK;
  return in_file(work->shown, disk_sync_and_close(&work->disk, &closing->why), &closing->why);
}

static void next_phase(task *finished) {
  job *work = (job *)finished;
  failure_keep_first(&work->why, &finished->why);
  work->phase++;
}

static void submit(job *work, job_phase phase, lane which, int (*run)(task *, workspace *)) {
  work->phase = phase;
  work->task.run = run;
  work->task.finish = next_phase;
  pool_submit(work->server->pool, which, &work->task);
}

static void advance(job *work, bool its_turn) {
  if (work->kind == PLANNING) {
    if (work->phase == QUEUED && planning_finish(work)) work->phase = FINISHED;
  } else if (work->phase == QUEUED) {
    if (walk_ended(&work->walk))
      work->phase = FINISHED;
    else if (work->why.code)
      work->phase = MOVING;
    else if (its_turn)
      submit(work, OPENING, DISK_LANE, open_file);
  } else if (work->phase == MOVING && walk_ended(&work->walk) && !work->open_windows) {
    submit(work, CLOSING, work->kind == READING ? CLERK_LANE : DISK_LANE, close_file);
  }
}

bool jobs_progress(server *self) {
  bool moved = false;
  job *current = NULL;
  for (job **at = &self->jobs; *at;) {
    job *work = *at;
    if (!current && work->kind != PLANNING && !walk_ended(&work->walk)) current = work;
    job_phase before = work->phase;
    advance(work, work == current);
    moved |= work->phase != before;
    if (work->phase == FINISHED && !work->children_left) {
      *at = work->next;
      report_and_free(work);
      moved = true;
    } else {
      at = &work->next;
    }
  }
  return transfer_progress(self, current && current->phase == MOVING ? current : NULL) || moved;
}
