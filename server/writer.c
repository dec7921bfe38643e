#include "server/writer.h"

#include <stdlib.h>

writer_state *writer_find_state(writer_context *writer, int number) {
  while (writer->state_count <= number) *APPEND_POINTER(writer->states, writer->state_count) = NULL;
  if (!writer->states[number]) writer->states[number] = NEW(writer_state, 1);
  return writer->states[number];
}

void writer_state_clear(writer_state *state) {
  source_free(&state->mapped);
  header_template_free(&state->named_template);
  header_template_free(&state->set_template);
  band_free(&state->band);
  plan_free(&state->plan);
  schema_free(&state->schema);
}

void writer_free_states(writer_context *writer) {
  for (int n = 0; n < writer->state_count; n++) {
    if (writer->states[n]) writer_state_clear(writer->states[n]);
    free(writer->states[n]);
  }
  free(writer->states);
}
