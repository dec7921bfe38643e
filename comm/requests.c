#include "comm/requests.h"

#include "common/memory.h"

#include <stdlib.h>

MPI_Request *request_set_add(request_set *set, request_note note) {
  if (set->count == set->capacity) {
    set->capacity = MAX(2 * set->capacity, 8);
    set->requests = reallocate(set->requests, set->capacity * sizeof(MPI_Request));
    set->notes = reallocate(set->notes, set->capacity * sizeof(request_note));
    set->finished = reallocate(set->finished, set->capacity * sizeof(int));
    set->statuses = reallocate(set->statuses, set->capacity * sizeof(MPI_Status));
  }
  set->notes[set->count] = note;
  return &set->requests[set->count++];
}

bool request_set_test(request_set *set, request_callback *done, void *context) {
  if (!set->count) return false;
  int finished, kept = 0;
  MPI_Testsome(set->count, set->requests, &finished, set->finished, set->statuses);
  for (int n = 0; n < finished; n++) {
    const request_note *note = &set->notes[set->finished[n]];
    int received = 0;
    if (note->receives) MPI_Get_count(&set->statuses[n], MPI_BYTE, &received);
    done(context, note, received);
  }
  for (int n = 0; n < set->count; n++) {
    if (set->requests[n] == MPI_REQUEST_NULL) continue;
    set->requests[kept] = set->requests[n];
    set->notes[kept++] = set->notes[n];
  }
  set->count = kept;
  return finished > 0;
}

void request_set_free(request_set *set) {
  free(set->requests);
  free(set->notes);
  free(set->finished);
  free(set->statuses);
  *set = (request_set){0};
}
