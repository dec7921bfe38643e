/* The leader's answers to the orders that the model waits for. All but PLAN come only once every
 * earlier write is finished. */
#include "server/leader.h"
#include "server/store/inquiry.h"
#include "server/store/named.h"

#include <stdlib.h>

typedef struct {
  task task;
  leader *leader;
  const server_options *options;
  letter_kind kind;
  blob order, answer;
  int jobs_left;
} query;

static int open_run(query *self, failure *why) {
  const network *net = self->leader->server->net;
  catalog *sets = &self->leader->catalog;
  TRY(catalog_open(sets, self->options->directory, self->options->keep, why));
  if (self->options->directory_given) TRY(catalog_check_writable(sets, why));
  return report_open(&self->leader->report, self->options, net->writers.count,
                     net->compute.index >= 0, why);
}

static int check_path(query *self, failure *why) {
  return named_check(blob_get_text(&self->order), self->options->overwrite, why);
}

static int choose_set(query *self, int skip, bool announce, failure *why) {
  chosen_set *chosen = &self->leader->chosen;
  return set_choose(chosen, self->options->directory, self->options->start_from, skip, announce,
                    why);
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

static int ask(query *self, failure *why) {
  question asked;
  bool optional;
  const char *path = blob_get_text(&self->order);
  const char *state = blob_get_text(&self->order);
  GET(&self->order, optional);
  GET(&self->order, asked.of_length);
  GET(&self->order, asked.type);
  asked.field = blob_get_text(&self->order);
  asked.name = blob_get_text(&self->order);
  if (*path && (!optional || path_exists(path)))
    return inquiry_answer(path, &asked, &self->answer, why);

  const chosen_set *chosen = &self->leader->chosen;
  const listed_file *file = NULL;
  if (!*path) TRY(choose_set(self, 0, false, why));
  if (!*path && chosen->path) TRY(find_in_set(chosen, state, optional, &file, why));
  if (!file) {
    blob_put_int(&self->answer, -1);
    return CAIRN_OK;
  }
  if (file->layout.field_count) return inquiry_answer_from(&file->layout, &asked, &self->answer);
  char *member = listed_file_path(file, chosen->path);
  int code = inquiry_answer(member, &asked, &self->answer, why);
  free(member);
  return code;
}

static void forget_maps(leader *self) {
  for (int n = 0; n < self->server->state_count; n++)
    if (self->server->states[n]) source_free(&self->server->states[n]->mapped);
}

static served *next_state(query *self) {
  return self->leader->server->states[blob_get_int(&self->order)];
}

/* Whether there is a file, and then which fields it gives. */
static void put_map(blob *answer, const served *state) {
  bool found = state->mapped.schema != NULL;
  PUT(answer, found);
  if (found) blob_put(answer, state->mapped.wanted, state->schema.field_count * sizeof(bool));
}

static int map_file(query *self, failure *why) {
  forget_maps(self->leader);
  const char *path = blob_get_text(&self->order);
  served *state = next_state(self);
  if (!state->schema.optional || path_exists(path))
    TRY(source_map(&state->mapped, path, &state->schema, &state->schema,
                   self->options->allow_narrowing, why));
  put_map(&self->answer, state);
  return CAIRN_OK;
}

static int map_set(query *self, failure *why) {
  leader *owner = self->leader;
  const chosen_set *chosen = &owner->chosen;
  forget_maps(owner);
  TRY(catalog_check_writable(&owner->catalog, why));
  TRY(choose_set(self, (int)blob_get_int(&self->order), true, why));
  set_choice choice = {chosen->path != NULL, chosen->position, chosen->count,
                       chosen->manifest.clock};
  PUT(&self->answer, choice);
  while (choice.found && !blob_ended(&self->order)) {
    served *state = next_state(self);
    const listed_file *file;
    TRY(find_in_set(chosen, state->schema.name, state->schema.optional, &file, why));
    if (file)
      TRY(set_map(&state->mapped, chosen->path, file, &state->schema,
                  self->options->allow_narrowing, why));
    put_map(&self->answer, state);
  }
  return CAIRN_OK;
}

/* After every job of a READ. */
static int conclude_read(query *self, failure *why) {
  leader *owner = self->leader;
  forget_maps(owner);
  if (why->code || !owner->chosen.path) return why->code;
  if (self->options->log) say("restored %s", owner->chosen.path);
  if (!owner->chosen.inherited) catalog_resume(&owner->catalog, &owner->chosen);
  return CAIRN_OK;
}

static int finish_run(query *self, failure *why) {
  (void)why;
  report_summary(&self->leader->report);
  return CAIRN_OK;
}

static int run_query(task *work, workspace *space) {
  (void)space;
  static int (*const handlers[])(query *, failure *) = {
      [OPEN] = open_run,   [CHECK_PATH] = check_path, [ASK] = ask,          [MAP_FILE] = map_file,
      [MAP_SET] = map_set, [READ] = conclude_read,    [FINISH] = finish_run};
  query *self = (query *)work;
  if (self->kind != READ) chosen_set_free(&self->leader->chosen);
  work->why.code = handlers[self->kind](self, &work->why);
  advise_on_checksum(self->leader->chosen.path, &work->why);
  return work->why.code;
}

static void answer(task *work) {
  query *self = (query *)work;
  leader_reply(self->leader, ANSWER, &work->why, &self->answer);
  blob_free(&self->order);
  blob_free(&self->answer);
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
} reading;

static void file_read(void *context, const job_result *result) {
  reading *job_of = context;
  query *self = job_of->query;
  failure why = result->why;
  uint32_t *crcs = job_result_crcs(result, job_of->file->schema);
  if (!why.code) why.code = source_verify(job_of->file, crcs, &why);
  failure_keep_first(&self->task.why, &why);
  free(crcs);
  free(job_of);
  if (!--self->jobs_left) pool_submit(self->leader->server->pool, CLERK_LANE, &self->task);
}

static void start_reads(query *self) {
  server *host = self->leader->server;
  while (!blob_ended(&self->order)) {
    int number = (int)blob_get_int(&self->order);
    reading job_of = {self, &host->states[number]->mapped};
    blob details = {0};
    source_put(&details, job_of.file);
    leader_start_job(self->leader, READING, number, &details, file_read,
                     duplicate(&job_of, sizeof job_of));
    blob_free(&details);
    self->jobs_left++;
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
  bool has_path = self->kind == CHECK_PATH || self->kind == MAP_FILE || self->kind == ASK;
  self->task.path = has_path && *self->order.bytes ? self->order.bytes : self->options->directory;
  if (self->kind == PLAN) {
    int number = (int)blob_get_int(&self->order);
    leader_start_job(owner, PLANNING, number, &self->order, planned, self);
    return;
  }
  if (self->kind == READ) start_reads(self);
  if (!self->jobs_left) pool_submit(owner->server->pool, CLERK_LANE, &self->task);
}
