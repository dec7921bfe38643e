/* The order is each writer's first window, then each one's second, and so on. Data travels in that
 * order of windows too, so no window waits for one that cannot come. */
#include "server/file_space.h"

#include "common/memory.h"

#include <stdlib.h>

typedef struct {
  space_request request;
  bool waiting;
} pending_request;

typedef struct {
  int64_t next_index, end; /* the latter of its own file, in split output */
  bool finished;
} writer_turn;

struct file_space {
  bool split;
  int writer_count, unfinished, open_windows;
  writer_turn *writers;
  pending_request *pending; /* by writer, then by index */
  int turn;
  int64_t end;
};

file_space *file_space_new(const plan *the_plan, int open_windows) {
  file_space *space = NEW(file_space, 1);
  *space = (file_space){.split = the_plan->schema->storage.split,
                        .writer_count = the_plan->writer_count,
                        .open_windows = open_windows,
                        .writers = NEW(writer_turn, the_plan->writer_count),
                        .pending = NEW(pending_request, the_plan->writer_count * open_windows)};
  for (int w = 0; w < the_plan->writer_count; w++) {
    chunk_iterator first = chunk_iterator_start(the_plan, w, NULL);
    space->writers[w].finished = !chunk_iterator_next(&first);
    space->unfinished += !space->writers[w].finished;
  }
  return space;
}

void file_space_free(file_space *space) {
  if (!space) return;
  free(space->writers);
  free(space->pending);
  free(space);
}

static pending_request *pending_of(const file_space *space, int writer, int64_t index) {
  return &space->pending[(int64_t)writer * space->open_windows + index % space->open_windows];
}

/* In split output each writer has a file of its own, and waits for no other. */
void file_space_ask(file_space *space, const space_request *request) {
  *pending_of(space, request->writer, request->index) = (pending_request){*request, true};
  if (space->split) space->turn = request->writer;
}

bool file_space_grant(file_space *space, space_request *request, int64_t *offset) {
  while (!space->split && space->unfinished && space->writers[space->turn].finished)
    space->turn = (space->turn + 1) % space->writer_count;
  writer_turn *writer = &space->writers[space->turn];
  pending_request *next = pending_of(space, space->turn, writer->next_index);
  if (!next->waiting) return false;
  next->waiting = false;
  *request = next->request;
  int64_t *end = space->split ? &writer->end : &space->end;
  *offset = *end;
  *end += request->bytes;
  writer->next_index++;
  writer->finished = request->last;
  space->unfinished -= request->last;
  if (!space->split) space->turn = (space->turn + 1) % space->writer_count;
  return true;
}
