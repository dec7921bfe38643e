#include "store/files/work_queue.h"

#include "common/system.h"
#include "common/values.h"

typedef struct {
  const queued_variable *item;
  int64_t number, sequence;
} queue_position;

typedef struct {
  const work_queue *queue;
  pthread_mutex_t lock;
  queue_position next;
  int working; /* how many threads have begun */
  failure first;
} queue_state;

static const datafile_variable *variable_of(const queued_variable *item) {
  return &item->file->variables[item->variable];
}

/* Moves past the variables that have no boxes left, and returns whether there is a box. */
static bool find_box(const work_queue *queue, queue_position *at) {
  for (; at->item < queue->items + queue->count; at->item++, at->number = 0)
    if (at->number < datafile_box_count(variable_of(at->item))) return true;
  return false;
}

/* Returns how many boxes the batch has. */
static int take_batch(queue_state *state, queue_position *first) {
  int count = 0;
  pthread_mutex_lock(&state->lock);
  queue_position *at = &state->next;
  *first = *at;
  for (int64_t bytes = 0; !state->first.code && find_box(state->queue, at); count++) {
    bytes += datafile_box_bytes(variable_of(at->item));
    if (count && bytes > state->queue->batch_bytes) break;
    at->number++;
    at->sequence++;
  }
  pthread_mutex_unlock(&state->lock);
  return count;
}

static int run_batches(queue_state *state, box_task *work, failure *why) {
  const work_queue *queue = state->queue;
  queue_position at;
  for (int count; (count = take_batch(state, &at));)
    for (int n = 0; n < count && find_box(queue, &at); n++) {
      const datafile_variable *values = variable_of(at.item);
      work->item = at.item;
      work->box = datafile_box(values, at.number);
      work->number = at.number++;
      work->sequence = at.sequence++;
      work->batch_index = n;
      work->ends_batch = n == count - 1;
      TRY(queue->run(work, why));
      queue->progress(shape_volume(work->box.rank, work->box.count) * type_size(values->type.type));
    }
  return CAIRN_OK;
}

static void *work_until_done(void *argument) {
  queue_state *state = argument;
  workspace spaces[2] = {0};
  box_task work = {.spaces = spaces, .shared = state->queue->shared, .lock = &state->lock};
  pthread_mutex_lock(&state->lock);
  work.thread = state->working++;
  pthread_mutex_unlock(&state->lock);
  failure why = {0};
  why.code = run_batches(state, &work, &why);
  pthread_mutex_lock(&state->lock);
  failure_keep_first(&state->first, &why);
  pthread_mutex_unlock(&state->lock);
  for (int n = 0; n < LENGTH(spaces); n++) workspace_free(&spaces[n]);
  return NULL;
}

int work_queue_run(const work_queue *queue, failure *why) {
  queue_state state = {
      .queue = queue, .lock = PTHREAD_MUTEX_INITIALIZER, .next.item = queue->items};
  pthread_t others[MOST_QUEUE_THREADS];
  int started = 0, wanted = MIN(queue->threads, MOST_QUEUE_THREADS) - !queue->meanwhile;
  /* Under a login node's limit on threads, those that did start do all the work. */
  while (started < wanted && !thread_start(&others[started], work_until_done, &state, why))
    started++;
  if (queue->meanwhile && (why->code = queue->meanwhile(queue->shared, why))) {
    pthread_mutex_lock(&state.lock);
    state.first = *why;
    pthread_mutex_unlock(&state.lock);
  }
  if (!queue->meanwhile || !started) work_until_done(&state);
  while (started) pthread_join(others[--started], NULL);
  *why = state.first;
  return why->code;
}
